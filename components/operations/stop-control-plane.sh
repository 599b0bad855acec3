#!/bin/bash
# Stops this host's control plane in good order, and then any units that it is given. Its step would start it again.
source "${0%/*}/step.sh"

pods_are_gone() { ! ss -Hltnp | grep -E '"kube-(apiserver|controller|scheduler)' >/dev/null; }

read_arguments "$@"
# A run that was killed may have wiped it, or begun to, before it could record that the host has left.
if [[ -n ${setting[leaving]:-} ]] && { [[ -e $state/released ]] || ! is_claimed_by "${setting[cluster]}" "${setting[node]}"; }; then
  exit 0
fi
enter
programs=(kube-controller-manager kube-scheduler kube-apiserver)
if [[ -e /etc/kubernetes/kubeadm.yaml ]]; then
  mkdir -p "$state/parked"
  for program in "${programs[@]}"; do
    manifest=/etc/kubernetes/manifests/$program.yaml
    [[ ! -e $manifest ]] || mv "$manifest" "$state/parked"
  done
  systemctl start kubelet.service
  wait_for 120 "the control plane's pods to stop" kubelet.service pods_are_gone
else
  systemctl stop "${programs[@]/%/.service}" 2>/dev/null || true
fi
for unit in $(each unit); do systemctl stop "$unit" 2>/dev/null || true; done

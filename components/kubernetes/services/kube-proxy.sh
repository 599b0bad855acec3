#!/bin/bash
# Runs kube-proxy.
source "${0%/*}/step.sh"
source "$scripts/own-node.sh"
environment=/etc/kubernetes/kube-proxy.env config=/etc/kubernetes/kube-proxy.yaml

is_live() { answers http://127.0.0.1:10256/livez; }
stays_live() { is_live && { ! is_on_trial || stays_up kube-proxy.service; }; }

begin "$@"
begin_trial kube-proxy.service is_live
# Rules of an earlier mode would go on sending traffic to pods that are long gone.
if [[ -e $environment ]] && ! grep -qxF "MODE=${setting[mode]:-}" "$environment"; then
  save_for_rollback "$environment"
  systemctl stop kube-proxy.service || true
  kube-proxy --cleanup &>/dev/null || true
fi
if [[ -n ${setting[mode]:-} ]]; then
  flags='' per_core=null
  # In a container kube-proxy may not resize the conntrack table, and would exit.
  if in_container; then flags=--conntrack-max-per-core=0 per_core=0; fi
  if [[ -v content[$config] ]]; then content[$config]=${content[$config]/\"@max-per-core@\"/$per_core}; fi
  install_downloads
  # Before its Node has an address, kube-proxy backs off and then restarts.
  [[ -e /etc/systemd/system/kube-proxy.service ]] || wait_for 180 "its kubelet to join" kubelet.service node_has_address
  write 644 "$environment" "MODE=${setting[mode]}"$'\n'"HOST_FLAGS=$flags"$'\n'
  write_given_files
  run_unit kube-proxy.service
  wait_for 90 kube-proxy kube-proxy.service stays_live
fi
finish

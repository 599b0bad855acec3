#!/bin/bash
# Under kubeadm the control plane's programs are static pods, whose logs are files.
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

is_static_pod() { [[ -e /etc/kubernetes/manifests/$1.yaml ]]; }

# Each start of a container has a file of its own. The newest comes last.
pod_logs() { find /var/log/pods -path "/var/log/pods/kube-system_$1-*/$1/*" -name '*.log' -printf '%T@ %p\n' | sort -n | cut -d ' ' -f 2; }

own_units() { sed -n 's/^unit \(.*\)\.service$/\1/p' /var/lib/slipway/owned/* | sort -u; }

static_pods() {
  local name
  for name in kube-{apiserver,controller-manager,scheduler}; do if is_static_pod "$name"; then echo "$name"; fi; done
}

# log_of PROGRAM LINES
log_of() {
  if is_static_pod "$1"; then
    pod_logs "$1" | tail -n 2 | xargs -r cat | tail -n "$2" | cut -d ' ' -f 1,4-
  else
    journalctl --no-pager --quiet --output short-iso --lines "$2" --unit "$1"
  fi
}

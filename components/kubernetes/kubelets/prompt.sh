#!/bin/bash
# A kubelet that ran before there was an API has backed off for up to half a minute. A restart makes it ask at once.
source "${0%/*}/step.sh"

# A kubelet that starts checks its static pods against its Node, and stops for good those that do not fit. The Node that
# Slipway made has room for none until the kubelet's first report, which then replaces these figures.
report_resources() {
  local reported memory disk
  reported=$(kube get node "${setting[node]}" -o 'jsonpath={.status.allocatable}') || return
  [[ -z $reported ]] || return 0
  memory=$(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo)
  disk=$(df -k --output=size /var/lib/kubelet | tail -n 1)
  kube patch node "${setting[node]}" --subresource=status --type=merge --patch \
    "$(printf '{"status":{"allocatable":{"cpu":"%d","memory":"%dKi","ephemeral-storage":"%dKi","pods":"110"}}}' "$(nproc)" "$memory" "$disk")"
}

begin "$@"
if [[ ! -e /var/lib/kubelet/pki/kubelet-client-current.pem ]]; then
  wait_for 60 "the API to accept its Node's resources" "" report_resources
  systemctl restart kubelet.service
fi
finish

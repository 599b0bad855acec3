#!/bin/bash
# The last step: waits for the new nodes to be Ready, applies CoreDNS, and waits for it to serve.
source "${0%/*}/step.sh"
readiness='jsonpath={range .items[*]}{.metadata.name}{range .status.conditions[?(@.type=="Ready")]} {.status} {.message}{end}{"\n"}{end}'

joiners_are_ready() {
  kube get nodes -o "$readiness" >"$work/nodes" &&
    awk -v joiners=" $(joiners) " 'index(joiners, " " $1 " ") && $2 != "True" { print; late = 1 } END { exit late }' "$work/nodes"
}

# One pod is enough, since the other may be on a node that is away.
dns_serves() {
  kube get pods --namespace kube-system --selector "${setting[pods]}" -o "$readiness" | grep ' True' && return
  kube get events --namespace kube-system --field-selector type=Warning --sort-by .lastTimestamp | tail -n 8
  return 1
}

begin "$@"
write_given_files
# Applied any earlier, both replicas would land on whichever node was Ready first.
[[ ${setting[cni]} == none ]] || wait_for 600 "the new nodes to be Ready" "" joiners_are_ready
keep_applied /etc/kubernetes/slipway/coredns.yaml
[[ ${setting[cni]} == none ]] || wait_for 300 CoreDNS "" dns_serves
finish

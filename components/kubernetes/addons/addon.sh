#!/bin/bash
# The last step: waits for the new nodes to be Ready, applies CoreDNS, and waits for it to serve.
source "${0%/*}/step.sh"
readiness='jsonpath={range .items[*]}{.metadata.name}{range .status.conditions[?(@.type=="Ready")]} {.status} {.message}{end}{"\n"}{end}'

joiners_are_ready() {
  kube get nodes -o "$readiness" >"$work/nodes" &&
    awk -v joiners=" $(joiners) " 'index(joiners, " " $1 " ") && $2 != "True" { print; late = 1 } END { exit late }' "$work/nodes"
}

# One pod is enough, since the other may be on a node that is away.
is_ready() { kube get pods --namespace kube-system --selector "$1" -o "$readiness" | grep ' True'; }

# CoreDNS can turn Ready before it finds a forwarding loop and exits.
dns_serves() {
  if is_ready "${setting[pods]}" && { ! is_on_trial || { sleep 5 && is_ready "${setting[pods]}"; }; }; then return; fi
  kube get events --namespace kube-system --field-selector type=Warning --sort-by .lastTimestamp | tail -n 8
  if is_on_trial && kube get pods --namespace kube-system --selector "${setting[pods]}" | grep -E 'BackOff|ErrImage'; then
    kube logs --namespace kube-system --selector "${setting[pods]}" --tail 5
    give_up
  fi
  return 1
}

begin "$@"
manifest=/etc/kubernetes/slipway/coredns.yaml
if [[ -e $manifest ]]; then begin_trial "$manifest" is_ready k8s-app=kube-dns; fi
write_given_files
# Applied any earlier, both replicas would land on whichever node was Ready first.
[[ ${setting[cni]} == none ]] || wait_for 600 "the new nodes to be Ready" "" joiners_are_ready
keep_applied "$manifest"
[[ ${setting[cni]} == none ]] || wait_for 300 CoreDNS "" dns_serves
finish

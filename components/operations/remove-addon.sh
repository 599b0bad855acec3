#!/bin/bash
# Takes an add-on out of the cluster, from a control plane. Users' objects and data stay.
source "${0%/*}/step.sh"
# shellcheck source=components/kubernetes/addons/prune.sh
source "$scripts/prune.sh"

# Nothing answers at these addresses any more, and kube-proxy would go on catching what is sent to them.
clear_addresses() {
  local kind=$1 filter=$2 namespace name
  kube get "$kind" --all-namespaces -o "jsonpath={range .items[?($filter)]}{.metadata.namespace} {.metadata.name}{\"\n\"}{end}" >"$work/addressed" || return
  while read -r namespace name; do
    kube patch "$kind" "$name" --namespace "$namespace" --subresource status --type merge -p '{"status":{"loadBalancer":null}}' || return
  done <"$work/addressed"
}

# To switch the add-on on again would fail while its namespace is still being deleted.
namespaces_are_gone() {
  [[ $(kube get namespaces --selector "slipway/addon=${setting[addon]}" -o 'jsonpath={..phase}') != *Terminating* ]]
}

enter "$@"
wait_for 120 "the API to delete the objects of ${setting[addon]}" "" prune
while read -r kind filter; do
  wait_for 60 "the API to clear the addresses of $kind" "" clear_addresses "$kind" "$filter"
done < <(each addressed)
(wait_for 60 "its namespace to go" "" namespaces_are_gone) &>/dev/null || true

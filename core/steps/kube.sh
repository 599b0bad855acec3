#!/bin/bash
# The API, as a control plane sees it.
declare this_run

kube() { kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --request-timeout=30s "$@"; }

apply() { kube apply --validate=false --server-side --force-conflicts --field-manager=slipway --filename "$1"; }

# Prints the nodes that join in this run. A repeat of the same revision has none.
joiners() { tr , ' ' <<<"$this_run"; }

# The next preview compares the cluster with this file.
keep_applied() {
  wait_for 90 "the API to accept ${1##*/}" "" apply "$1"
  record objects "$1"
}

# For 15 s after its leader stops there is no controller manager.
# A new leader has started its controllers once it renews a Lease that it has held for five seconds.
controllers_work() {
  local lease acquired renewed
  lease=$(kube get lease kube-controller-manager -n kube-system --ignore-not-found -o 'jsonpath={.spec.acquireTime} {.spec.renewTime}') || return
  [[ -n $lease ]] || return 0
  read -r acquired renewed <<<"$lease"
  [[ $renewed != "${first_seen:=$renewed}" ]] && (($(date -d "${renewed%.*}Z" +%s) - $(date -d "${acquired%.*}Z" +%s) >= 5))
}

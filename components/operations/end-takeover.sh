#!/bin/bash
# Every host has been taken over, so kubeadm's kube-proxy goes, and the host may be wiped like any other.
source "${0%/*}/step.sh"
enter "$@"
if [[ -n ${setting[kube-proxy]:-} ]]; then
  wait_for 60 "the API to delete kube-proxy's DaemonSet" "" \
    kube delete daemonset,configmap,serviceaccount,role,rolebinding kube-proxy --namespace kube-system --ignore-not-found
  wait_for 60 "the API to take a label off the Nodes" "" kube label nodes --all slipway/kube-proxy-
fi
rm -f "$state/taking-over"

#!/bin/bash
# Approves the joiners' requests until the API server can reach each kubelet and verify it. Then withdraws the tokens.
source "${0%/*}/step.sh"

have_joined() {
  local node waiting=()
  bash "$scripts/approve.sh" || return
  for node in "${nodes[@]}"; do
    kube get --raw "/api/v1/nodes/$node/proxy/healthz" --request-timeout=3s >/dev/null || waiting+=("$node")
  done
  nodes=("${waiting[@]}")
  ((${#nodes[@]} == 0)) && return
  echo "Not joined: ${nodes[*]}. Check that they reach the API and it reaches their port 10250, and journalctl -u kubelet there."
  return 1
}

begin "$@"
read -ra nodes <<<"$(joiners)"
wait_for $((180 + ${#nodes[@]})) "the kubelets to join" "" have_joined
systemctl stop slipway-joiners.service 2>/dev/null || true
kube delete secret --namespace kube-system --selector slipway/token >/dev/null
finish

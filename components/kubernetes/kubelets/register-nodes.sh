#!/bin/bash
# Makes each Node, with its labels and taints, before its kubelet can register. Then gives the joiners their tokens.
source "${0%/*}/step.sh"

drop_old_taints() {
  local node taints taint
  kube get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations.slipway/taints}{"\n"}{end}' >"$work/ours"
  while read -r node taints; do
    for taint in ${taints//,/ }; do
      if grep -qxF "$node $taint" "$work/live" && ! grep -qxF "$node $taint" "$work/wanted"; then
        kube taint node "$node" "${taint%%=*}:${taint##*:}-" >/dev/null
      fi
    done
  done <"$work/ours"
}

list_live_taints() {
  # shellcheck disable=SC2016 # These are the template's variables.
  kube get nodes -o go-template='{{range $node := .items}}{{range .spec.taints}}{{$node.metadata.name}} {{.key}}={{or .value ""}}:{{.effect}}
{{end}}{{end}}' >"$work/live"
}

joiners_have_ranges() {
  kube get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.spec.podCIDR}{"\n"}{end}' >"$work/ranges" &&
    awk -v joiners=" $(joiners) " 'NF == 1 && index(joiners, " " $1 " ") { print $1 " has no podCIDR."; late = 1 } END { exit late }' "$work/ranges"
}

token_secret() {
  cat <<EOF
---
apiVersion: v1
kind: Secret
type: bootstrap.kubernetes.io/token
metadata: { name: bootstrap-token-${1%.*}, namespace: kube-system, labels: { slipway/token: "true" } }
stringData:
  token-id: "${1%.*}"
  token-secret: "${1#*.}"
  usage-bootstrap-authentication: "true"
  expiration: "$(date -u -d '+1 hour' +%FT%TZ)"
EOF
}

begin "$@"
each taint >"$work/wanted"
wait_for 90 "the API" "" list_live_taints
drop_old_taints
write_given_files
keep_applied /etc/kubernetes/slipway/nodes.yaml
while read -r node taint; do
  grep -qxF "$node $taint" "$work/live" || wait_for 30 "the taint of $node" "" kube taint node "$node" --overwrite "$taint"
done <"$work/wanted"

if [[ -n $(joiners) ]]; then
  # flanneld exits while its Node has no range, which on a slow control plane would look like a crash loop.
  if [[ ${setting[cni]} == flannel ]]; then
    wait_for 120 "the controller manager to give each new node its pod range" "" joiners_have_ranges
  fi
  for token in $(each token); do token_secret "$token"; done >"$work/tokens.yaml"
  wait_for 60 "the API to accept the tokens" "" apply "$work/tokens.yaml"
  own unit slipway-joiners.service
  systemctl stop slipway-joiners.service 2>/dev/null || true
  systemd-run --quiet --collect --unit slipway-joiners --property RuntimeMaxSec=1h bash "$scripts/approve-joiners.sh"
fi
finish

#!/bin/bash
# Approves the kubelets' certificate requests that match the inventory, and leaves every other request as it is.
set -euo pipefail
export LC_ALL=C PATH=/usr/local/bin:/usr/bin:/bin
# The timer's unit takes this status for success, or every slow boot would leave the host "degraded" for a minute.
api_is_away=75
kube() { kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --request-timeout=30s "$@"; }

# The DER of exactly one name and one address. Comparing bytes leaves no room for a name that imitates a list.
wanted_names() {
  local parts
  IFS=. read -ra parts <<<"$2"
  printf '30%02X82%02X%s8704%02X%02X%02X%02X' $((${#1} + 8)) ${#1} "$(printf %s "$1" | basenc --base16 -w0)" "${parts[@]}"
}

# matches REQUESTER SIGNER REQUEST
matches() {
  local subject node address token names
  subject=$(openssl req -noout -subject -nameopt RFC2253 <<<"$3") || return 1
  [[ $subject =~ ^subject=CN=system:node:([a-z0-9.-]+),O=system:nodes$ ]] || return 1
  node=${BASH_REMATCH[1]}
  read -r address token < <(awk -v node="$node" '$1 == node { print $2, $3 }' <<<"$inventory") || return 1
  names=$(openssl asn1parse <<<"$3" | sed -n '/:X509v3 Subject Alternative Name/ { n; s/.*://p; }')
  case $2 in
    kubernetes.io%2Fkube-apiserver-client-kubelet) [[ $1 == "system%3Abootstrap%3A$token" ]] ;;
    kubernetes.io%2Fkubelet-serving) [[ $1 == "system%3Anode%3A$node" && $names == "$(wanted_names "$node" "$address")" ]] ;;
    *) return 1 ;;
  esac
}

# A request's name may be any text, so each field is escaped.
pending=$(kube get csr -o go-template='{{range .items}}{{if not .status.conditions -}}
{{urlquery .metadata.name}} {{urlquery .spec.username}} {{urlquery .spec.signerName}} {{.spec.request}}
{{end}}{{end}}') || exit "$api_is_away"
[[ -n $pending ]] || exit 0
# shellcheck disable=SC2016 # These are the template's variables.
inventory=$(kube get configmap slipway-inventory -n kube-system -o go-template='{{range $node, $entry := .data}}{{$node}} {{$entry}}
{{end}}')
approved=()
while read -r name requester signer request; do
  if [[ $name =~ ^[a-zA-Z0-9][a-zA-Z0-9_-]*$ ]] && matches "$requester" "$signer" "$(base64 -d <<<"$request")"; then
    approved+=("$name")
  fi
done <<<"$pending"
((${#approved[@]} == 0)) || kube certificate approve "${approved[@]}"

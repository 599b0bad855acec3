#!/bin/bash
# An API server takes a new issuer with no restart, and goes on without it if that fails. So the step checks both itself.
declare -a on_trial
declare -A setting content
authentication=/etc/kubernetes/pki/authentication.yaml

# The issuer may run in the cluster, so it is asked only while the cluster works.
issuer_changes() { ((${#on_trial[@]} > 0)) && [[ -n ${setting[issuer]:-} ]] && ! cmp -s <(printf %s "${content[$authentication]}") "$authentication"; }

check_issuer() {
  local url=${setting[issuer]%/}/.well-known/openid-configuration said key=slipway:kubernetes.apiServer.oidc
  ask() { curl --silent --show-error --fail --max-time 15 "$@" "$url"; }
  said=$(if [[ -n ${setting[issuer-ca]:-} ]]; then ask --cacert <(echo "${setting[issuer-ca]}"); else ask; fi 2>&1) ||
    fail "it cannot read $url ($said). Correct $key.issuer or $key.ca."
  said=$(tr -d '\\[:space:]' <<<"$said" | sed -nE 's/.*"issuer":"([^"]*)".*/\1/p')
  [[ $said == "${setting[issuer]}" ]] || fail "the issuer calls itself \"$said\", and its tokens would be refused. Write that in $key.issuer."
}

reloads() {
  kube get --raw /metrics | awk '/^apiserver_authentication_config_controller_automatic_reloads_total.*status="success"/ { sum += $NF } END { print sum + 0 }'
}

has_reloaded_since() { (($(reloads) > $1)) || { echo "Its log says why, as in slipway logs ${setting[node]} kube-apiserver." && false; }; }

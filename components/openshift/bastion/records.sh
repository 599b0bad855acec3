#!/bin/bash
# Asks each of the machines' name servers for every record. A node with no name, or with two, breaks the install late.
source "${0%/*}/step.sh"

# expect WANTED SERVER QUESTION...
expect() {
  local found
  found=$(dig +short +time=2 +tries=2 "@$2" "${@:3}") || fail "the name server $2 does not answer. Correct slipway:network.dns."
  # For a CNAME, dig prints its target before the address.
  [[ $3 == -x ]] || found=$(grep -v '\.$' <<<"$found") || true
  [[ ${found,,} == "$1" ]] || echo "  $2 answers ${*: -1} with $(xargs <<<"${found:-nothing}"), not with $1"
}

begin "$@"
for server in $(each server); do
  while read -r name address; do expect "$address" "$server" "$name"; done < <(each forward)
  while read -r name address; do expect "$name." "$server" -x "$address"; done < <(each reverse)
done >"$work/wrong"
[[ ! -s $work/wrong ]] || fail "DNS is not ready. Correct these records, or set slipway:openshift.bastion.dns: true:"$'\n'"$(<"$work/wrong")"
finish

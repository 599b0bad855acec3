#!/bin/bash
# Removes another member from etcd, unless the rest would then have no quorum.
source "${0%/*}/step.sh"
# shellcheck source=components/kubernetes/etcd/members.sh
source "$scripts/members.sh"

rest_can_go_on() {
  local other learner voters=0 healthy=0
  while read -r _ other learner _; do
    [[ $other != "$address" && $learner == false ]] || continue
    voters=$((voters + 1))
    if is_healthy "$other"; then healthy=$((healthy + 1)); fi
  done <<<"$members"
  ((healthy > voters / 2)) || { echo "Only $healthy of the other $voters members are healthy." && return 1; }
}

is_gone() {
  local id
  members=$(members_of 127.0.0.1) || return
  id=$(awk -v address="$address" '$2 == address { print $1 }' <<<"$members")
  [[ -n $id ]] || return 0
  rest_can_go_on || return
  if is_healthy "$address" 2>/dev/null; then hand_over "$address"; fi
  etcd_at 127.0.0.1 member remove "$id"
  return 1
}

enter "$@"
address=${setting[address]}
wait_for 120 "etcd to remove the member at $address" "" is_gone
wait_for 60 "etcd to be healthy" etcd.service is_healthy 127.0.0.1

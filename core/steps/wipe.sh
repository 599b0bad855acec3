#!/bin/bash
# Removes what the steps recorded, and nothing else. It can be run again.
source "${0%/*}/step.sh"
source "$scripts/removal.sh"
action=$1 cluster=$2 node=$3
setting["node"]=$node

if ! is_claimed_by "$cluster" "$node"; then
  echo "@slipway not-ours"
  exit 0
fi
# The stack's own protection is its last resource, and so is not there before a first run has ended.
[[ $action == reset || ! -e $state/taking-over ]] || fail "it serves a cluster that is being taken over, and is not wiped. Run pulumi up to end the takeover."
if [[ $action == release ]]; then
  touch "$state/released"
  exit 0
fi
[[ $action == reset || -e $state/released ]] || { has_left_kubernetes "$node" && has_left_etcd; } ||
  fail "nothing shows that it has left its cluster. If it has, run slipway reset $node --cluster $cluster, then pulumi up."

exec 8<"$state"
flock --wait 900 8 || fail "a step has been running on it for 15 minutes."
touch "$state/released"
going=("$state"/owned/*)
remove_going
rm -f /run/slipway-*.lock
# The owner file goes last, so that a wipe that is cut off can still be finished.
find "$state" -mindepth 1 -maxdepth 1 ! -name owner ! -name released -exec rm -rf {} +
rm -rf "$state"

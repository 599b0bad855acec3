#!/bin/bash
# What `slipway etcd` does on one member.
source "${0%/*}/step.sh"
# shellcheck source=components/kubernetes/etcd/members.sh
source "$scripts/members.sh"
enter "$@"
own_member() { etcd_at 127.0.0.1 "$@"; }

case ${setting[action]} in
  status) echo "@slipway status $(own_member endpoint status --write-out json)" ;;
  # The API servers compact every five minutes, but that takes a write, which a full etcd refuses.
  compact)
    revision=$(own_member endpoint status --write-out json | sed -E 's/.*"revision":([0-9]+).*/\1/')
    own_member compact "$revision" --physical --command-timeout 10m &>"$work/said" || grep -q 'has been compacted' "$work/said" ||
      fail "etcd cannot be compacted: $(tail -n 1 "$work/said")"
    ;;
  defragment)
    wait_for 60 "enough other etcd members to be healthy that this one can pause" "" quorum_holds_without "${setting[address]}"
    hand_over "${setting[address]}" || true
    own_member defrag --command-timeout 30m &>"$work/said" || fail "etcd cannot be defragmented: $(tail -n 1 "$work/said")"
    wait_for 120 "etcd to be healthy" etcd.service is_healthy 127.0.0.1
    ;;
  disarm) own_member alarm disarm ;;
esac

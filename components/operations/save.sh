#!/bin/bash
# Takes a snapshot of this host's member, and prints where it is.
source "${0%/*}/step.sh"
# shellcheck source=components/kubernetes/etcd/members.sh
source "$scripts/members.sh"
enter "$@"
take_snapshot 127.0.0.1 "${setting[directory]}" "${setting[kind]}" 5 ||
  fail "cannot take a snapshot into ${setting[directory]}, so nothing was changed."
if [[ ${setting[kind]} == backup ]]; then touch "$state/last-backup"; fi
echo "@slipway snapshot $snapshot"

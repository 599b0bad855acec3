#!/bin/bash
# Runs one etcd member. It never founds a cluster unasked, and never restarts a member that the quorum needs.
source "${0%/*}/step.sh"

is_healthy() { answers --cacert /etc/etcd/pki/ca.crt --cert /etc/etcd/pki/member.crt --key /etc/etcd/pki/member.key "$1/health"; }

# Whether at least this many of the other members are healthy.
others_healthy() {
  local count=0 peer
  for peer in $(each peer); do
    if is_healthy "$peer"; then count=$((count + 1)); else echo "$peer is not healthy"; fi
  done
  ((count >= $1))
}

begin "$@"
members=$(($(each peer | wc -l) + 1))
quorum=$((members / 2 + 1))
first_start=/etc/etcd/first-start.env
own_tree "${setting[data]}"
chmod 700 "${setting[data]}"

has_data=$(ls "${setting[data]}/member/wal" 2>/dev/null) || true
if [[ -z $has_data ]]; then
  [[ $note == found ]] || fail "${setting[data]} holds no etcd data, and etcd is never founded twice. Run pulumi up again."
  own_file "$first_start"
  printf 'ETCD_INITIAL_CLUSTER=%s\nETCD_INITIAL_CLUSTER_TOKEN=%s\n' "${setting[founders]}" "${setting[cluster]}" >"$first_start"
fi
# etcd reads it only while it has no data, so it is no reason to restart.
own file "$first_start"

install_downloads
write_given_files
if needs_start etcd.service && ((members > 2)) && is_healthy "${setting[url]}" 2>/dev/null; then
  wait_for 60 "enough other etcd members to be healthy that this one can restart" "" others_healthy "$quorum"
fi
# A member is not up before it has a quorum, and the others may be waiting for this step to end.
if needs_start etcd.service; then systemctl stop etcd.service 2>/dev/null || true; fi
run_unit etcd.service --no-block
if [[ -n $has_data ]] && others_healthy $((quorum - 1)) &>/dev/null; then
  wait_for 120 "etcd to be healthy" etcd.service is_healthy "${setting[url]}"
fi
finish

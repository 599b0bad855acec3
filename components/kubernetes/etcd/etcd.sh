#!/bin/bash
# Runs one etcd member. It never bootstraps a cluster unasked, and never restarts a member that the quorum needs.
source "${0%/*}/step.sh"
source "$scripts/members.sh"
first_start=/etc/etcd/first-start.env

has_data() { [[ -n $(ls "$data/member/wal" 2>/dev/null) ]]; }

# The folder itself is made by the first snapshot, so that a wipe before that leaves none.
can_make_files_in() {
  local probe
  if [[ -e $1 ]]; then probe=$(mktemp "$1/.slipway.XXXXXX") && rm "$probe"; else can_make_files_in "$(dirname "$1")"; fi
}

try_flags() {
  local flags
  mapfile -t flags < <(each flag)
  ((${#flags[@]} == 0)) || etcd "${flags[@]}" --version &>"$work/said" ||
    fail "etcd refuses slipway:etcd.extraArgs, and nothing was stopped: $(head -n 1 "$work/said")"
}

# first_start STATE MEMBERS
first_start() {
  printf 'ETCD_INITIAL_CLUSTER_STATE=%s\nETCD_INITIAL_CLUSTER=%s\nETCD_INITIAL_CLUSTER_TOKEN=%s\n' "$1" "$2" "${setting[cluster]}" >"$work/env"
  mv "$work/env" "$first_start"
  relabel "$first_start"
}

# Sets `host` to a healthy peer, `members` to its list, and `id`, `learner` and `name` to what that says of this host.
ask_a_peer() {
  for host in $(each peer); do
    if ! is_healthy "$host" || ! members=$(members_of "$host"); then continue; fi
    read -r id _ learner name < <(grep -F " $address " <<<"$members" || echo)
    return
  done
  return 1
}

# Each call makes one change with etcdctl, and the next reads the member list again, so the step can be killed anywhere.
is_enrolled() {
  ask_a_peer || return
  if [[ -z $id ]]; then
    # A check for a missed restore that has read the old data's cluster ID would set the new data aside too.
    systemctl stop slipway-after-restore.{timer,service} etcd.service 2>/dev/null || true
    set_aside "$data" && etcd_at "$host" member add "${setting[node]}" --learner --peer-urls "https://$address:2380"
    return 1
  fi
  if [[ -n $name ]] && ! has_data; then
    etcd_at "$host" member remove "$id"
    return 1
  fi
}

is_voter() { ask_a_peer && { [[ $learner == false ]] || etcd_at "$host" member promote "$id"; }; }

enrol() {
  wait_for 120 "etcd to take this host as a learner, for which all its members must be healthy" "" is_enrolled
  has_data || first_start existing "$(awk -v own="${setting[node]}" '{ print ($4 ? $4 : own) "=https://" $2 ":2380" }' <<<"$members" | paste -sd ,)"
}

grow_from_seed() {
  systemctl stop etcd.service 2>/dev/null || true
  unpack_snapshot "$state/seed.db" "$data" "${setting[node]}" "$address" "${setting[node]}=https://$address:2380" "$(date +%s)" 2>"$work/said" ||
    fail "cannot restore the snapshot: $(tail -n 3 "$work/said")"
  adopt_restored "$data"
}

restart_safely() {
  local was_healthy=
  if is_healthy "$address" 2>/dev/null; then
    was_healthy=yes
    wait_for 60 "enough other etcd members to be healthy that this one can restart" "" quorum_holds_without "$address"
    hand_over "$address" || true
  fi
  # systemctl would block until etcd has a quorum, which may need members whose steps wait for this one.
  systemctl stop etcd.service 2>/dev/null || true
  run_unit etcd.service --no-block
  if [[ -n $was_healthy || $this_run == seed ]]; then wait_for 120 "etcd to be healthy" etcd.service is_healthy "$address"; fi
}

begin "$@"
data=${setting[data]} address=${setting[address]}
has_data || [[ -n $this_run ]] || fail "$data holds no etcd data, and etcd is never bootstrapped twice. Run pulumi up again."
if ! systemd-analyze calendar "${setting[schedule]}" >/dev/null; then
  fail "systemd cannot read \"${setting[schedule]}\". Correct slipway:etcd.backup.schedule."
fi
can_make_files_in "${setting[snapshots]}" 2>"$work/said" ||
  fail "no snapshot could be saved in ${setting[snapshots]}: $(<"$work/said"). Correct slipway:etcd.backup.directory."
# A new version may have changed the data, so only settings are ever rolled back.
if [[ -z $this_run ]] && grep -qsxF "${setting[version]}" "$state/installed/etcd"; then begin_trial etcd.service is_healthy "$address"; fi
own_tree "$data"
chmod 700 "$data"
store=/etc/etcd/s3.env is_new_store=false
if [[ -v content[$store] ]] && ! { [[ -e $work/last-record ]] && cmp -s <(printf %s "${content[$store]}") "$store"; }; then is_new_store=true; fi
install_downloads
try_flags
write_given_files
if [[ -n ${setting[user]:-} ]]; then
  id "${setting[user]}" &>/dev/null || useradd --system --user-group --home-dir "$data" --shell /sbin/nologin "${setting[user]}"
  chown "${setting[user]}" /etc/etcd/pki/member.key
fi
for script in snapshot.sh after-restore.sh members.sh; do place 755 "/usr/local/lib/slipway/$script" "$scripts/$script"; done
if [[ -v content[$store] ]]; then
  for script in s3.sh upload.sh; do place 755 "/usr/local/lib/slipway/$script" "$scripts/$script"; done
  if $is_new_store; then bash "$scripts/upload.sh" 2>"$work/said" || fail "$(sed 's/^Error: //; s/[ .]*$//' "$work/said"). Correct slipway:etcd.backup.s3."; fi
fi
# Root's PATH has this folder before that of the program itself.
place 755 /usr/local/sbin/etcdctl "$scripts/etcdctl.sh"
own file "$first_start"
own file /etc/etcd/started.env
keep installed/etcd "${setting[version]}"
keep etcd-peers "$address $(each peer | xargs)"

case $this_run in
  bootstrap) has_data || first_start new "${setting[initial-cluster]}" ;;
  seed) has_data || grow_from_seed ;;
  join) enrol ;;
esac
if needs_start etcd.service; then restart_safely; else run_unit etcd.service; fi
if [[ $this_run == join ]]; then
  wait_for 600 "this member to catch up with the others" etcd.service is_voter
  wait_for 60 "etcd to be healthy" etcd.service is_healthy "$address"
fi
rm -f "$state/seed.db"

own unit slipway-snapshot.service
run_unit slipway-snapshot.timer
if [[ -n ${setting[peer]:-} ]]; then
  own unit slipway-after-restore.service
  run_unit slipway-after-restore.timer
fi
finish

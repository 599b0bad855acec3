#!/bin/bash
# Talks to etcd's members, with this host's certificate.
etcd_login=(--cert /etc/etcd/pki/member.crt --key /etc/etcd/pki/member.key)

# etcd_at ADDRESS WORDS...
etcd_at() { etcdctl --cacert /etc/etcd/pki/ca.crt "${etcd_login[@]}" --endpoints "https://$1:2379" "${@:2}"; }

# Healthy means that it has a quorum, even with no space left. Its certificate is not checked, since an expired one still holds its vote.
is_healthy() { as_etcd_member answers --insecure "https://$1:2379/health?exclude=NOSPACE"; }

# Prints "ID ADDRESS IS-LEARNER NAME" for each member. One that has never started has no name.
members_of() { etcd_at "$1" member list | awk -F ', ' '{ gsub(/https:\/\/|:2380/, "", $4); print $1, $4, $6, $3 }'; }

# quorum_holds_without ADDRESS: whether the other voters are enough. Of one or two members none can be spared anyway.
quorum_holds_without() {
  local members address learner voters=0 healthy=0
  members=$(members_of 127.0.0.1) || return
  while read -r _ address learner _; do
    [[ $learner == false ]] || continue
    voters=$((voters + 1))
    [[ $address != "$1" ]] || continue
    if is_healthy "$address"; then healthy=$((healthy + 1)); else echo "The member at $address is not healthy."; fi
  done <<<"$members"
  ((voters < 3 || healthy > voters / 2))
}

# hand_over ADDRESS: a leader that goes without this leaves the others to notice and hold an election.
hand_over() {
  local id address learner
  [[ $(etcd_at "$1" endpoint status | awk -F ', ' '{ for (i = 1; i <= NF; i++) if ($i ~ /^(true|false)$/) { print $i; exit } }') == true ]] || return 0
  while read -r id address learner _; do
    if [[ $address != "$1" && $learner == false ]] && etcd_at "$1" move-leader "$id" >/dev/null; then return; fi
  done < <(members_of "$1")
}

# take_snapshot ADDRESS DIRECTORY KIND KEEP: sets `snapshot` to the new file, and keeps the newest of its kind.
take_snapshot() {
  [[ -d $2 ]] || install -d -m 700 "$2"
  snapshot=$2/$3-$(date -u +%Y%m%dT%H%M%SZ).db
  rm -f "$2/$3"-*.db.part
  local said
  said=$(etcd_at "$1" snapshot save "$snapshot" 2>&1) || { echo "$said" >&2 && return 1; }
  printf '%s\0' "$2/$3"-*.db | sort -zr | tail -z -n "+$(($4 + 1))" | xargs -0 rm -f
}

# make_room_for_snapshot DIRECTORY KIB: the oldest scheduled snapshots go until the new one leaves a fifth of the disk free.
# The newest always stays. Kubelets evict pods when less than 15% is free, so no snapshot may take the disk below that.
make_room_for_snapshot() {
  local older size free
  mapfile -t older < <(find "$1" -maxdepth 1 -name 'scheduled-*.db' | sort)
  while read -r size free < <(df -Pk "$1" | awk 'END { print $2, $4 }') && ((${#older[@]} > 1 && (free - $2) * 5 < size)); do
    rm -f "${older[0]}"
    older=("${older[@]:1}")
  done
  (((free - $2) * 100 >= size * 15)) && return
  echo "A snapshot would leave less than 15% of $1 free, so none was taken. Make room, or set slipway:etcd.backup.directory." >&2
  return 1
}

# set_aside DATA: old data is renamed, never deleted.
set_aside() { [[ ! -e $1/member ]] || mv "$1/member" "$1/member.before-$(date -u +%Y%m%dT%H%M%S.%NZ)"; }

# unpack_snapshot FILE DATA NAME ADDRESS MEMBERS SECONDS: makes DATA/restored, and touches nothing that is in use.
# The time makes a new cluster ID, so that a member that missed the restore is turned away. It makes the revision too:
# watchers would take an old one for news that they have seen, and a fixed bump repeats itself in a second restore.
unpack_snapshot() {
  local revision bump
  rm -rf "$2/restored"
  revision=$(etcdutl snapshot status "$1" --write-out json | sed -E 's/.*"revision":([0-9]+).*/\1/') || return
  bump=$(($6 * 100000 - revision))
  etcdutl snapshot restore "$1" --data-dir "$2/restored" --name "$3" --initial-advertise-peer-urls "https://$4:2380" \
    --initial-cluster "$5" --initial-cluster-token "$6" --bump-revision $((bump > 0 ? bump : 10 ** 9)) --mark-compacted
}

adopt_restored() {
  set_aside "$1"
  rm -f /etc/etcd/first-start.env
  mv "$1/restored/member" "$1/member"
  rmdir "$1/restored"
}

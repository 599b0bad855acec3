#!/bin/bash
# Keeps a member that missed a restore from serving the old cluster: after-restore.sh ACTION DATA.
# A restore gives the cluster a new ID and a higher revision than it ever had, and that is what the member's peers tell it.
set -euo pipefail
export PATH=/usr/local/bin:/usr/bin:/bin
source "${0%/*}/members.sh"
action=$1 data=$2
# This file is in etcd's data folder, so it is renamed together with the data.
identity=$data/member/slipway-identity

# Prints a member's cluster ID and revision.
identity_of() {
  etcd_at "$1" --dial-timeout=1s --command-timeout=2s endpoint status --write-out fields 2>/dev/null |
    awk '$1 == "\"ClusterID\"" { id = $3 } $1 == "\"Revision\"" { revision = $3 } END { if (id != "") print id, revision }'
}

if [[ $action == remember ]]; then
  identity_of 127.0.0.1 >"$identity.new" && mv "$identity.new" "$identity"
  exit
fi

[[ -e $identity ]] || exit 0
read -r own_id own_revision <"$identity"
read -r _ peers </var/lib/slipway/etcd-peers
while read -r id revision; do
  if [[ $id == "$own_id" ]] || ((revision <= own_revision)); then continue; fi
  echo "<4>The cluster was restored without this member. Its data is set aside, and pulumi up joins it again."
  [[ $action == before-start ]] || systemctl stop etcd.service
  rm -f /etc/etcd/first-start.env
  set_aside "$data"
  break
done < <(for peer in $peers; do identity_of "$peer" & done)

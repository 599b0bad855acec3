#!/bin/bash
# The timer's script: snapshot.sh DIRECTORY KEEP DATA.
set -euo pipefail
export PATH=/usr/local/bin:/usr/bin:/bin
source "${0%/*}/members.sh"
[[ -d $1 ]] || install -d -m 700 "$1"
make_room_for_snapshot "$1" "$(du -k --apparent-size "$3/member/snap/db" | cut -f 1)"
take_snapshot 127.0.0.1 "$1" scheduled "$2"
touch /var/lib/slipway/last-backup

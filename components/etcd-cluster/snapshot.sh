#!/bin/bash
# The timer's script: snapshot.sh DIRECTORY KEEP.
set -euo pipefail
export PATH=/usr/local/bin:/usr/bin:/bin
source "${0%/*}/members.sh"
take_snapshot 127.0.0.1 "$1" scheduled "$2"
touch /var/lib/slipway/last-backup

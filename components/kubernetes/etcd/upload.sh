#!/bin/bash
# upload.sh DIRECTORY: encrypts the newest scheduled snapshot there, sends it to the S3 store, and deletes the oldest in the store.
# With no argument it only tries the store. docs/backups.md describes the format.
set -euo pipefail
export LC_ALL=C
declare prefix node keep snapshot_key mac_key
source "${0%/*}/s3.sh"
# shellcheck source=/dev/null
source /etc/etcd/s3.env

if (($# == 0)); then
  s3 PUT "${prefix}try-$node" "" "$0" >/dev/null
  s3_keys "${prefix}try-" >/dev/null
  s3 DELETE "${prefix}try-$node" >/dev/null
  exit
fi

snapshots=("$1"/scheduled-*.db)
time=${snapshots[-1]##*scheduled-}
name=${time%.db}-$node.db.enc sealed=$1/.upload
trap 'rm -f "$sealed"' EXIT
{
  echo "slipway-snapshot 1"
  gzip -1 <"${snapshots[-1]}" | openssl enc -aes-256-ctr -pbkdf2 -iter 10000 -md sha256 -pass file:<(echo "$snapshot_key")
} >"$sealed"
mac=$(hmac "$mac_key" "$name $(sha256 <"$sealed")")
printf %s "$mac" >>"$sealed"
for pause in 5 30 -; do
  if s3 PUT "$prefix$name" "" "$sealed" >/dev/null; then break; fi
  [[ $pause != - ]] && sleep "$pause" || exit 1
done
touch /var/lib/slipway/last-upload

for key in $(s3_keys "$prefix" | grep -E '/[0-9]{8}T[0-9]{6}Z-[^/]+\.db\.enc$' | sort | head -n "-$keep"); do s3 DELETE "$key" >/dev/null; done

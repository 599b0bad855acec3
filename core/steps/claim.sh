#!/bin/bash
# Writes the owner file, which makes the host one node of one cluster, and unpacks the other scripts. It arrives whole, on standard input.
set -euo pipefail
umask 022
state=/var/lib/slipway
# The first two are the step's identity, and the rest is set by the line that is sent before this script.
owner=$(printf '%s\n' format=1 "$2" "$3")
: "${directory:?}" "${packed:?}"

install -d -m 700 "$state"
if [[ ! -e $state/owner ]]; then
  echo "$owner" >"$state/owner.$$"
  sync "$state/owner.$$"
  # Of two stacks that get here together, only one can make the link.
  ln "$state/owner.$$" "$state/owner" 2>/dev/null || true
  rm "$state/owner.$$"
fi
if [[ $(<"$state/owner") != "$owner" ]]; then
  echo "slipway: ${3#*=}: it is claimed already, as $(xargs <"$state/owner"). Use another host." >&2
  exit 1
fi
rm -f "$state/released"

mkdir -p "$directory" "$directory.$$"
(cd "$directory.$$" && base64 -d <<<"$packed" | gzip -d | bash && mv ./* "$directory")
find "$state/scripts" -mindepth 1 -maxdepth 1 ! -path "$directory" -exec rm -rf {} +

source "$directory/step.sh"
begin "$@" secret-revision=none secret-digest=none </dev/null
[[ -z ${setting[provider]:-} ]] || keep maker "${setting[provider]}"
for script in "$directory"/*; do track "$script"; done
finish

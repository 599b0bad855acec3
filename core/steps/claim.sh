#!/bin/bash
# Writes the owner file, which makes the host one node of one cluster, and then the other scripts and the staged files.
# It arrives on standard input, after a line that sets `files` to their texts by their paths.
set -euo pipefail
umask 022
state=/var/lib/slipway
declare -A files
# The second and third argument name the cluster and the node.
owner=$(printf '%s\n' format=1 "$2" "$3")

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

# A step that outlived its run may still be reading a script, so each file is replaced by a rename.
new=$state/claim.$$
mkdir -p {"$state","$new"}/{scripts,staged}
(umask 077 && for path in "${!files[@]}"; do printf %s "${files[$path]}" >"$new/$path"; done)
for folder in scripts staged; do
  find "$new/$folder" -type f -exec mv -t "$state/$folder" {} +
  for path in "$state/$folder"/*; do [[ -n ${files[${path#"$state"/}]:-} ]] || rm -rf "$path"; done
done
rm -rf "$new"

# shellcheck source=core/steps/step.sh
source "$state/scripts/step.sh"
begin "$@" secret-revision=none secret-digest=none </dev/null
[[ -z ${setting[provider]:-} ]] || keep maker "${setting[provider]}"
track_all "$state"/{scripts,staged}/*
finish

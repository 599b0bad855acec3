#!/bin/bash
# Checks the files that were pushed into the cache, and records them so that a lost one is pushed again.
source "${0%/*}/step.sh"
begin "$@"
rm -rf "$state/packages"
while read -r url _; do
  fetch "$url" -
  # A later step may run it, which must not count as drift.
  chmod u+x "$fetched"
  track "$fetched"
  if [[ $url == */packages.tar ]]; then tar --extract --no-same-owner --file "$fetched" --one-top-level="$state/packages"; fi
done < <(each pin)
finish

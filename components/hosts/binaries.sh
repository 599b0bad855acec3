#!/bin/bash
# Checks the user's own builds, which were pushed into the cache, and records them so that a lost one is pushed again.
source "${0%/*}/step.sh"
begin "$@"
while read -r url _; do
  fetch "$url" -
  track "$fetched"
done < <(each pin)
finish

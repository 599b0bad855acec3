#!/bin/bash
# Runs HAProxy. Its input is the same before and after bootstrap, so that finishing an install leaves no diff.
source "${0%/*}/step.sh"
source "$scripts/servers.sh"
config=/etc/haproxy/slipway.cfg

begin "$@"
if [[ $this_run == bootstrapped ]]; then keep bootstrapped ""; fi
if [[ -e $state/bootstrapped ]]; then content[$config]=$(grep -v '# until bootstrapped$' <<<"${content[$config]}")$'\n'; fi
prepare_haproxy "${content[$config]}"
write_given_files
run_reloading slipway-haproxy.service
finish

#!/bin/bash
# Runs HAProxy. Its input is the same before and after bootstrap, so that finishing an install leaves no diff.
source "${0%/*}/step.sh"
source "$scripts/servers.sh"
source "$scripts/bastion.sh"
config=/etc/haproxy/slipway.cfg

begin "$@"
if [[ ,$this_run, == *,bootstrapped,* ]]; then keep bootstrapped ""; fi
if [[ -n ${content[$config]:-} ]]; then
  if [[ -e $state/bootstrapped ]]; then content[$config]=$(grep -v '# until bootstrapped$' <<<"${content[$config]}")$'\n'; fi
  while read -r name address; do
    content[$config]=$(sed -E "s/^  bind \*:(80|443)$/&\n  server $name $address:\1 check inter 1s/" <<<"${content[$config]}")$'\n'
  done < <(leavers)
  prepare_haproxy "${content[$config]}"
  write_given_files
  run_reloading slipway-haproxy.service
fi
finish

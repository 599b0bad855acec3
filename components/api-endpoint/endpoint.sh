#!/bin/bash
# Runs this node's proxy to the API servers and, on a control plane that shares a virtual IP, keepalived.
source "${0%/*}/step.sh"
source "$scripts/servers.sh"
haproxy=/etc/haproxy/slipway.cfg
keepalived=/etc/keepalived/slipway.conf

begin "$@"
if [[ -n ${content[$keepalived]:-} ]]; then
  content[$keepalived]=${content[$keepalived]/@interface@/"$(own_interface)"}
fi
if [[ -n ${content[$haproxy]:-} ]]; then
  prepare_haproxy "${content[$haproxy]}"
  write_given_files
  run_unit slipway-haproxy.service
fi
if [[ -n ${content[$keepalived]:-} ]]; then run_unit slipway-keepalived.service; fi
finish

#!/bin/bash
# Runs this node's proxy to the API servers and, on a control plane that shares a virtual IP, keepalived.
source "${0%/*}/step.sh"
haproxy=/etc/haproxy/slipway.cfg
keepalived=/etc/keepalived/slipway.conf

begin "$@"
if [[ -n ${content[$keepalived]:-} ]]; then
  content[$keepalived]=${content[$keepalived]/@interface@/"$(own_interface)"}
fi
if [[ -n ${content[$haproxy]:-} ]]; then
  printf %s "${content[$haproxy]}" >"$work/haproxy.cfg"
  haproxy -c -f "$work/haproxy.cfg" >"$work/said" 2>&1 || fail "HAProxy refuses its configuration: $(<"$work/said")"
  # The policy lets HAProxy use only the web's ports unless this is on.
  if [[ $(getsebool haproxy_connect_any 2>/dev/null) == *off ]]; then
    own selinux haproxy_connect_any
    setsebool -P haproxy_connect_any on
  fi
  write_given_files
  run_unit slipway-haproxy.service
fi
if [[ -n ${content[$keepalived]:-} ]]; then run_unit slipway-keepalived.service; fi
finish

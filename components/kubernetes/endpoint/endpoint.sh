#!/bin/bash
# Runs this node's proxy to the API servers and, on a control plane that shares a virtual IP, keepalived.
source "${0%/*}/step.sh"
source "$scripts/servers.sh"
haproxy=/etc/haproxy/slipway.cfg
keepalived=/etc/keepalived/slipway.conf

begin "$@"
if [[ -n ${setting[balancer]:-} ]]; then
  if [[ -e /etc/kubernetes/bootstrap-kubelet.conf ]] && api_answers_at "$(node_endpoint)" 2>/dev/null; then
    (wait_factor=1 && wait_for 15 "the API at ${setting[balancer]}" "" api_answers_at "${setting[balancer]}") ||
      fail "the API does not answer at ${setting[balancer]}, so no node was pointed there. Correct slipway:kubernetes.endpoint, or the balancer."
  fi
  # The node's programs use its proxy until their own steps have run, so the proxy goes at the end of the run.
  cat "$state/owned/$step" >>"$work/kept"
fi
begin_trial "slipway-haproxy.service slipway-keepalived.service" systemctl is-active slipway-haproxy.service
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

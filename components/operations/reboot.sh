#!/bin/bash
# Reboots the host if etcd can spare it, or tells whether it is back and serves again.
# With the action "ready" the caller reboots it.
source "${0%/*}/step.sh"
# shellcheck source=components/kubernetes/etcd/members.sh
source "$scripts/members.sh"
until_reboot=/run/slipway-rebooting
enter "$@"

if [[ ${setting[action]} != back ]]; then
  if [[ -e $state/owned/etcd ]]; then
    wait_for 60 "enough other etcd members to be healthy that this one can reboot" "" quorum_holds_without "${setting[address]}"
    hand_over "${setting[address]}" || true
  fi
  touch "$until_reboot"
  [[ ${setting[action]} == ready ]] || systemd-run --quiet --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot
else
  [[ ! -e $until_reboot ]] || fail "it has not rebooted."
  [[ ! -e $state/owned/etcd ]] || is_healthy 127.0.0.1 || fail "its etcd member is not healthy after the reboot."
  [[ ! -e $state/owned/control-plane ]] || kube get --raw /readyz >/dev/null || fail "its API server is not ready after the reboot."
fi

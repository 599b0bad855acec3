#!/bin/bash
# Puts a drained node's new containerd and kubelet in place, and restarts them.
source "${0%/*}/step.sh"
enter "$@"
touch "$state/owned/$step"
install_downloads
for program in containerd kubelet; do
  started=$(systemctl show --timestamp=us+utc -p InactiveExitTimestamp --value "$program.service")
  if ! is_started "$program.service" || [[ -n $(find "/usr/local/bin/$program" -newermt "${started:-@0}") ]]; then
    timeout 300 systemctl restart "$program.service" || { show_log "$program.service" && fail "$program did not start."; }
  fi
done
wait_for 90 "the kubelet" kubelet.service answers http://127.0.0.1:10248/healthz
keep installed/containerd "${setting[containerd]}"
keep installed/kubernetes "${setting[kubernetes]}"

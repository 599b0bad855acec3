#!/bin/bash
# Puts a drained node's new containerd and kubelet in place, and restarts them.
source "${0%/*}/step.sh"
enter "$@"
touch "$state/owned/$step"
begin_trial "containerd.service kubelet.service" kubelet_is_healthy
install_downloads
for program in containerd kubelet; do
  if ! is_started "$program.service" || started_before "$program.service" "/usr/local/bin/$program"; then
    timeout 300 systemctl restart "$program.service" || { show_log "$program.service" && fail "$program did not start."; }
  fi
done
wait_for 90 "the kubelet to stay up" kubelet.service kubelet_is_healthy
end_trial
keep installed/containerd "${setting[containerd]}"
keep installed/kubernetes "${setting[kubernetes]}"

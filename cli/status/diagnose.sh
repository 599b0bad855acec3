#!/bin/bash
# diagnose.sh NODE PROGRAMS TARGETS: prints what may be the causes of a host's trouble, and changes nothing.
# It follows units.sh, own-node.sh and pod-logs.sh.
# shellcheck disable=SC2034 # own-node.sh reads it.
declare -A setting=([node]=$1)
state=/var/lib/slipway

# Prints the line with which a program last failed, or else why systemd does not run it.
cause_of() {
  local logs
  if is_static_pod "$1"; then
    mapfile -t logs < <(pod_logs "$1" | tail -n 2)
    # Its newest container may have only just started, and the kubelet's own log tells of one that never did.
    for log in "${logs[@]}"; do tail -n 3000 "$log" | cut -d ' ' -f 4- | telling_lines | grep -v '^I[0-9]'; done | tail -n 1 | grep . ||
      journalctl --no-pager --quiet --output cat --lines 500 --unit kubelet | grep -F "$1" | grep '^E' | tail -n 1
  elif [[ $(systemctl show -p LoadState --value "$1") != loaded ]]; then
    echo "its unit is $(systemctl show -p LoadState --value "$1")"
  elif [[ $(systemctl show -p ActiveState --value "$1") == inactive ]]; then
    # systemd may have unloaded the unit and forgotten its times.
    echo "it was stopped$(journalctl --no-pager --quiet --output short-iso --lines 1 --unit "$1" | awk 'NR == 1 { print " at " $1 }')"
  else
    journalctl --no-pager --quiet --output cat --lines 3000 --unit "$1" | telling_lines >"$scratch"
    grep -E '^[EF][0-9]{4} |[Ee]rror|panic|fatal|ALERT' "$scratch" | tail -n 1 | grep . || tail -n 1 "$scratch"
  fi
}

probe() {
  timeout 4 bash -c ": <'/dev/tcp/${1%:*}/${1#*:}'"
  case $? in
    0) ;;
    124) echo "@slipway closed $1 silent" ;;
    *) echo "@slipway closed $1 refused" ;;
  esac
}

# due KIND FILE...: by how many seconds the schedule's next time after the newest of these files has passed.
due() {
  local base day time
  base=$(stat -c %Y "${@:2}" "$timer" | sort -n | tail -n 1)
  read -r day time < <(systemd-analyze calendar "--base-time=@$base" "$(sed -n 's/^OnCalendar=//p' "$timer")" |
    awk '/Next elapse|in UTC/ { found = $(NF - 2) " " $(NF - 1) } END { print found }')
  [[ $time != ??:??:?? ]] || echo "@slipway late $1 $(($(date +%s) - $(date -d "${day}T${time}Z" +%s)))"
}

{
  scratch=$(mktemp -p /run)
  trap 'rm -f "$scratch"' EXIT
  for target in $3; do probe "$target" & done
  for program in $2; do
    if [[ $program == node ]]; then
      echo "@slipway cause node $(node_is_ready | sed -n 's/.*"message":"//; s/"$//p')"
    else
      echo "@slipway cause $program $(cause_of "$program" | cut -c -400)"
    fi
  done
  timer=/etc/systemd/system/slipway-snapshot.timer
  if [[ -e $timer ]]; then
    due snapshot "$state/last-backup"
    [[ ! -e /etc/etcd/s3.env ]] || due upload "$state/last-upload" /etc/etcd/s3.env
    if ! systemctl is-active --quiet slipway-snapshot.timer; then
      echo "@slipway cause slipway-snapshot its timer is not running"
    elif systemctl is-failed --quiet slipway-snapshot.service; then
      echo "@slipway failed slipway-snapshot"
      echo "@slipway cause slipway-snapshot $(cause_of slipway-snapshot)"
    fi
  fi
  wait
} 2>/dev/null

#!/bin/bash
# Sets the kernel up for pods, at each boot and before each start of the kubelet. Its arguments are what to switch:
# "swap", or the name of a module. A container shares its kernel, so there only its own network's settings change.
set -euo pipefail

raise() { (($(<"/proc/sys/$1") >= $2)) || echo "$2" >"/proc/sys/$1"; }

if systemd-detect-virt --container --quiet; then
  mount --make-rshared /
  [[ -e /dev/kmsg ]] || ln -s /dev/console /dev/kmsg
else
  # kube-proxy exits if nothing has loaded nf_conntrack before it.
  for feature in nf_conntrack "$@"; do
    if [[ $feature == swap ]]; then swapoff --all; else [[ -d /sys/module/$feature ]] || modprobe "$feature"; fi
  done
  raise fs/inotify/max_user_instances 8192
  raise fs/inotify/max_user_watches 524288
fi
raise net/ipv4/ip_forward 1
if [[ -d /proc/sys/net/bridge ]]; then raise net/bridge/bridge-nf-call-iptables 1; fi

#!/bin/bash
# Removes what the steps recorded, and nothing else. It arrives whole, after ledger.sh, and can be run again.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
state=/var/lib/slipway
action=$1 cluster=$2 node=$3

fail() {
  echo "slipway: $node: $*" >&2
  exit 1
}

owned() { sed -n "s/^$1 //p" "$state"/owned/* /dev/null | sort -ru; }

undo_all() {
  local value
  while read -r value; do undo "$1" "$value"; done < <(owned "$1")
}

stop_pods() {
  owned_by_any_step unit containerd.service || return 0
  undo unit kubelet.service
  # The shims outlive containerd on purpose, and the pods have a slice of their own.
  systemctl kill --signal KILL kubepods.slice 2>/dev/null || true
  systemctl stop kubepods.slice 2>/dev/null || true
  systemctl kill --signal KILL containerd.service 2>/dev/null || true
  undo unit containerd.service
  local path
  for path in /run/netns/cni-*; do ip netns delete "${path##*/}"; done
}

mounts_under() { findmnt --raw --noheadings --output TARGET | awk -v tree="$1/" 'index($0, tree) == 1' | sort -r; }

# Deleting through a mount would reach the data of a pod's volume.
unmount_trees() {
  local tree mount
  for tree in $(owned tree); do
    while read -r mount; do umount "$(printf %b "$mount")" || true; done < <(mounts_under "$tree")
    mount=$(mounts_under "$tree")
    [[ -z $mount ]] || fail "nothing was deleted, because this is still mounted: $mount. Unmount it, and try again."
  done
}

clear_network() {
  local range command link table ours='(^:|-[AjgN] )(KUBE-|FLANNEL-|CNI-|cali-)|"cali:'
  range=$(owned pod-network)
  [[ -n $range ]] || return 0
  if owned_by_any_step unit kube-proxy.service; then kube-proxy --cleanup &>/dev/null || true; fi
  for command in iptables ip6tables; do
    if "$command-save" 2>/dev/null | grep -E "$ours" >/dev/null; then "$command-save" | grep -vE "$ours" | "$command-restore"; fi
  done
  for table in "ip kube-proxy" "ip6 kube-proxy" "ip cni_hostport"; do nft "delete table $table" 2>/dev/null || true; done
  for link in cni0 flannel.1 vxlan.calico kube-ipvs0; do ip link delete "$link" 2>/dev/null || true; done
  ip route flush root "$range" 2>/dev/null || true
}

remove_data() {
  local path
  for path in $(owned log); do rm -f "$path" "${path%.*}"-20??-??-??T*; done
  # A tree may itself be a mount point, so it is emptied, and goes below only if Slipway made it.
  for path in $(owned tree); do
    [[ ! -d $path ]] || find "$path" -xdev -mindepth 1 ! -path "$path/lost+found*" -delete
  done
  for path in $(owned directory); do rmdir "$path" 2>/dev/null || true; done
}

if ! is_claimed_by "$cluster" "$node"; then
  echo "@slipway not-ours"
  exit 0
fi
if [[ $action == release ]]; then
  touch "$state/released"
  exit 0
fi
[[ $action == reset || -e $state/released ]] ||
  fail "it is still a member of its cluster, and was not wiped. Only pulumi destroy wipes a member."

exec 8<"$state"
flock --wait 900 8 || fail "a step has been running on it for 15 minutes."
rm -f "$state"/steps/*
stop_pods
undo_all unit
clear_network
unmount_trees
for kind in file firewalld ufw ufw-route selinux; do undo_all "$kind"; done
remove_data
systemctl daemon-reload
rm -f /run/slipway-*.lock
# The marker goes last, so that a wipe that is cut off can still be finished.
find "$state" -mindepth 1 -maxdepth 1 ! -name owner ! -name released -exec rm -rf {} +
rm -rf "$state"

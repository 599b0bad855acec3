#!/bin/bash
# Removes what the steps in `going` have made, by their lists in /var/lib/slipway/owned. What a step that stays also lists is kept.
declare state
declare -a going

owned() {
  local list staying=()
  for list in "$state"/owned/*; do [[ " ${going[*]} " == *" $list "* ]] || staying+=("$list"); done
  { grep -vxFf <(cat "${staying[@]}" /dev/null) <(cat "${going[@]}" /dev/null) || true; } | sed -n "s/^$1 //p" | sort -ru
}

is_going() { owned "$1" | grep -xF "$2" >/dev/null; }

undo_all() {
  local value
  while read -r value; do undo "$1" "$value"; done < <(owned "$1")
}

stop_pods() {
  is_going unit containerd.service || return 0
  undo unit kubelet.service
  # Stopping containerd leaves its shims and the pods running, so both of their cgroups are killed.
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
  if is_going unit kube-proxy.service; then kube-proxy --cleanup &>/dev/null || true; fi
  for command in iptables ip6tables; do
    if "$command-save" 2>/dev/null | grep -E "$ours" >/dev/null; then "$command-save" | grep -vE "$ours" | "$command-restore"; fi
  done
  for table in "ip kube-proxy" "ip6 kube-proxy" "ip cni_hostport" "inet kube-network-policies"; do nft "delete table $table" 2>/dev/null || true; done
  for link in cni0 flannel.1 vxlan.calico kube-ipvs0; do ip link delete "$link" 2>/dev/null || true; done
  ip route flush root "$range" 2>/dev/null || true
}

remove_data() {
  local path
  for path in $(owned log); do rm -f "$path" "${path%.*}"-20??-??-??T*; done
  # A data folder may be a mount point, so it is only emptied here. The next loop removes it if Slipway made it.
  for path in $(owned tree); do
    [[ ! -d $path ]] || find "$path" -xdev -mindepth 1 ! -path "$path/lost+found*" -delete
  done
  for path in $(owned directory); do rmdir "$path" 2>/dev/null || true; done
}

remove_going() {
  local kind list
  for list in "${going[@]}"; do rm -f "$state/steps/${list##*/}"; done
  stop_pods
  undo_all unit
  clear_network
  unmount_trees
  for kind in file firewalld ufw ufw-route selinux sysctl module; do undo_all "$kind"; done
  remove_data
  systemctl daemon-reload
}

ask() { curl --silent --insecure --max-time 5 "$@"; }

# A host is wiped only once the API server and etcd say that it has left. A cluster that does not answer is no such proof.
has_left_kubernetes() {
  local server certificate=/var/lib/kubelet/pki/kubelet-client-current.pem
  [[ -e $certificate ]] || return 0
  server=$(node_endpoint)
  for _ in 1 2 3 4 5; do
    [[ $(ask --cert <(cat "$certificate") --key <(cat "$certificate") -o /dev/null -w '%{http_code}' "$server/api/v1/nodes/$1") != 404 ]] || return 0
    sleep 2
  done
  return 1
}

has_left_etcd() {
  local own peers peer members
  [[ -e $state/etcd-peers ]] || return 0
  read -r own peers <"$state/etcd-peers"
  for peer in $peers; do
    members=$(as_etcd_member ask --fail --data '{"linearizable":true}' \
      "https://$peer:2379/v3/cluster/member/list") || continue
    [[ $members == *peerURLs* && $members != *"//$own:2380"* ]]
    return
  done
  return 1
}

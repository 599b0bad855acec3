#!/bin/bash
# Runs flanneld, which is ready once it has this node's range.
source "${0%/*}/step.sh"
list=/etc/cni/net.d/10-flannel.conflist

begin "$@"
begin_trial flanneld.service systemctl is-active flanneld.service
own_tree /run/flannel
own_file "$list"
install_downloads
place 755 /usr/local/lib/slipway/cni-list.sh "$scripts/cni-list.sh"
write_given_files
if needs_start flanneld.service; then systemctl stop flanneld.service 2>/dev/null || true; fi
run_unit flanneld.service --no-block
wait_for 120 "Flannel" flanneld.service systemctl is-active flanneld.service
# flanneld leaves a device that exists with the MTU that it was made with.
if [[ -e /sys/class/net/flannel.1 ]]; then
  ip link set flannel.1 mtu "$(sed -n 's/^FLANNEL_MTU=//p' /run/flannel/subnet.env)" 2>"$work/said" ||
    fail "its interface cannot carry slipway:kubernetes.flannel.mtu and VXLAN's 50 bytes: $(<"$work/said")"
fi
bash "$scripts/cni-list.sh"
track "$list"
finish

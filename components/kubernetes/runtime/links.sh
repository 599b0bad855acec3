#!/bin/bash
# Keeps the host's own network software from breaking the cluster's network devices.

# NetworkManager would take the devices over, and remove their addresses and routes.
keep_network_manager_off() {
  [[ -d /etc/NetworkManager/conf.d ]] || return 0
  local names=(cni0 'flannel.*' 'cali*' vxlan.calico kube-ipvs0) devices
  printf -v devices 'interface-name:%s;' "${names[@]}"
  write 644 /etc/NetworkManager/conf.d/slipway.conf $'[keyfile]\n'"unmanaged-devices+=${devices%;}"$'\n'
  if systemctl is-active --quiet NetworkManager.service; then systemctl reload NetworkManager.service; fi
}

# VMware's vmxnet3 card gives VXLAN packets a wrong checksum, so the kernel has to compute it. udev reads only the
# first file that matches a device, so this one repeats what Flannel's own says of the MAC address.
mend_vxlan_on_vmware() {
  [[ -d /sys/module/vmxnet3 ]] || return 0
  local device
  write 644 /etc/systemd/network/09-slipway-vmxnet3.link \
    $'[Match]\nOriginalName=flannel.* vxlan.calico\n\n[Link]\nMACAddressPolicy=none\nTransmitChecksumOffload=false\n'
  udevadm control --reload
  for device in /sys/class/net/{flannel.*,vxlan.calic[o]}; do udevadm trigger --action=add "$device"; done
}

#!/bin/bash
# What a VM that Slipway made needs beyond any other host.
declare work
declare -A setting

prepare_vm() {
  [[ -n ${setting[vm]:-} ]] || return 0
  # Proxmox gives a VM a new instance ID whenever its cloud-init data changes, even by the node's own DNS settings.
  # cloud-init would then make new host keys.
  echo 'ssh_deletekeys: false' >"$work/cloud.cfg"
  place 644 /etc/cloud/cloud.cfg.d/99-slipway.cfg "$work/cloud.cfg"

  local port=/dev/virtio-ports/org.qemu.guest_agent.0
  [[ ${setting[guest-agent]:-} == always || (-n ${setting[guest-agent]:-} && -e $port) ]] || return 0
  setting[need]='qemu-ga qemu-guest-agent qemu-guest-agent'
  install_packages
  # udev starts it when the port appears, which was before the package came.
  if [[ -e $port ]]; then systemctl start --no-block qemu-guest-agent; fi
}

#!/bin/bash
# Installs the servers' packages, the installer and oc, and the CoreOS that this installer names.
source "${0%/*}/step.sh"
source "$scripts/packages.sh"
source "$scripts/firewall.sh"
source "$scripts/vm.sh"

begin "$@"
install_packages
prepare_vm
open_firewall
IFS=. read -r _ glibc_minor _ < <(getconf GNU_LIBC_VERSION)
if ((glibc_minor < 34)); then setting[download]=${setting[download-rhel8]}; fi
install_downloads
# Upstream's kubectl is oc under another name. One that the user has installed stays.
if owned_by_any_step file /usr/local/bin/kubectl || ! command -v kubectl >/dev/null; then
  place 755 /usr/local/bin/kubectl /usr/local/bin/oc
fi
own_tree /var/www/slipway
openshift-install coreos print-stream-json >"$work/stream.json"
for part in kernel initramfs rootfs; do
  pin=$(jq -er --arg part "$part" '.architectures.x86_64.artifacts.metal.formats.pxe[$part] | .location + " " + .sha256' "$work/stream.json")
  setting[pin]+=$'\n'$pin
  fetch "${pin% *}" -
  place 644 "/var/www/slipway/public/coreos/$part" "$fetched"
done
finish

#!/bin/bash
# Installs the servers' packages, the installer and oc, and the CoreOS that this installer names.
source "${0%/*}/step.sh"
source "$scripts/packages.sh"
source "$scripts/firewall.sh"

begin "$@"
install_packages
open_firewall
install_downloads
own_tree /var/www/slipway
openshift-install coreos print-stream-json >"$work/stream.json"
for part in kernel initramfs rootfs; do
  pin=$(jq -er --arg part "$part" '.architectures.x86_64.artifacts.metal.formats.pxe[$part] | .location + " " + .sha256' "$work/stream.json")
  setting[pin]+=$'\n'$pin
  fetch "${pin% *}" -
  place 644 "/var/www/slipway/public/coreos/$part" "$fetched"
done
finish

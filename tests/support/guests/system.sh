#!/bin/bash
# Builds a Debian 13 as its cloud image has it, and a flat repository of what Slipway and the scenarios install later.
set -euo pipefail
mkdir -p "$1/packages"
cd "$1"
export PACKAGES=$PWD/packages
export SERVED="iptables nftables ipset haproxy keepalived sudo-rs rust-coreutils network-manager firewalld
  selinux-policy-default policycoreutils selinux-utils auditd qemu-guest-agent
  systemd-timesyncd open-iscsi nfs-common cryptsetup dmsetup"

# shellcheck disable=SC2016 # The hooks' shell expands them.
mmdebstrap --quiet --mode=root --variant=apt --skip=essential/unlink --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
  --include=systemd,systemd-sysv,systemd-resolved,libpam-systemd,dbus,udev,kmod,apparmor,cloud-init,netplan.io \
  --include=openssh-server,sudo,procps,iproute2,curl,ca-certificates,e2fsprogs,netbase \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq --yes --download-only install $SERVED' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq --yes --download-only install chrony' \
  --customize-hook='cp "$1"/var/cache/apt/archives/*.deb "$PACKAGES"' \
  trixie root

cd packages
for file in *%3a*; do mv "$file" "${file/\%3a/-}"; done
apt-ftparchive packages . >Packages
apt-ftparchive release . >../Release
mv ../Release .

cd ../root
rm -f etc/ssh/ssh_host_* etc/hostname var/lib/dbus/machine-id etc/apt/sources.list
: >etc/machine-id
ln -sf ../run/systemd/resolve/stub-resolv.conf etc/resolv.conf
echo '/dev/ubda / ext4 defaults 0 0' >etc/fstab

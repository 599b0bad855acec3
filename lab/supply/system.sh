#!/bin/bash
# Builds a bare Debian 12. What Slipway needs is left out and served as packages, so that installing it is tested too.
set -euo pipefail
mkdir -p "$1"/{packages,extras}
cd "$1"
export PACKAGES=$PWD/packages
export SERVED="curl ca-certificates iproute2 iptables nftables ipset haproxy keepalived openssl
  busybox-static catatonit docker-registry tinyproxy-bin ufw firewalld netbase dnsmasq-base apache2-bin jq bind9-dnsutils
  containerd"
# An OpenShift bastion boots only amd64 machines.
[[ $(uname -m) != x86_64 ]] || SERVED+=" ipxe grub-common grub-pc-bin grub-efi-amd64-bin xorriso mtools"

# shellcheck disable=SC2016 # The hooks' shell expands them.
mmdebstrap --quiet --mode=root --variant=apt --skip=essential/unlink \
  --include=systemd,systemd-sysv,dbus,openssh-server,sudo,procps \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq --yes --download-only install $SERVED' \
  --customize-hook='cp "$1"/var/cache/apt/archives/*.deb "$PACKAGES"' \
  bookworm root

for name in busybox-static catatonit docker-registry; do dpkg-deb --extract packages/"$name"_*.deb extras; done
cd packages
# A version's epoch is escaped in the file's name, and would have to be escaped again in its URL.
for file in *%3a*; do mv "$file" "${file/\%3a/-}"; done
apt-ftparchive packages . >Packages
apt-ftparchive release . >../Release
mv ../Release .

cd ../root
rm -f etc/ssh/ssh_host_* etc/resolv.conf etc/hostname var/lib/dbus/machine-id
: >etc/machine-id
# These would act on the kernel or the devices that the machines share with their host.
for unit in systemd-{udevd,sysctl,modules-load,binfmt,pstore,random-seed}.service {console-getty,getty-static,getty@}.service \
  systemd-journald-audit.socket {proc-sys-fs-binfmt_misc.automount,sys-kernel-{config,debug,tracing}.mount} \
  {dev-hugepages,sys-fs-fuse-connections}.mount {apt-daily,apt-daily-upgrade,fstrim,e2scrub_all}.timer; do
  ln -sf /dev/null "etc/systemd/system/$unit"
done
mkdir -p etc/systemd/journald.conf.d
printf '[Journal]\nReadKMsg=no\n' >etc/systemd/journald.conf.d/lab.conf

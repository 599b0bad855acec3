#!/bin/bash
# Builds User-Mode Linux from Debian's newest kernel source, which runs system calls much faster than its packaged 6.12.
set -euo pipefail
options=${0%/*}/kernel.config
mkdir -p "$1"
cd "$1"
# shellcheck disable=SC2016 # The hooks' shell expands them.
mmdebstrap --quiet --mode=root --variant=extract --keyring=/usr/share/keyrings/debian-archive-keyring.gpg --include=base-files \
  --setup-hook='sed -i "1{p;s/ trixie / trixie-backports /}" "$1/etc/apt/sources.list"' \
  --extract-hook='export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG
    apt-get -qq download "$(apt-cache pkgnames linux-source- | sort -V | tail -n 1)"' trixie packages
dpkg-deb --extract linux-source-*.deb packages
mkdir source
tar --extract --strip-components=1 --directory source --file packages/usr/src/linux-source-*.tar.xz

# A kubelet does not start unless /proc/cpuinfo gives a clock speed.
sed -i 's/: UML\\n/&cpu MHz\\t\\t: 2000.000\\n/' source/arch/um/kernel/um_arch.c

(cd source && bash "${0%/*}/clock.sh")

export ARCH=um
make -sC source defconfig
grep -E '^[ymn] ' "$options" | while read -r value names; do
  for name in $names; do echo "CONFIG_$name=$value"; done
done >>source/.config
echo CONFIG_LOG_BUF_SHIFT=18 >>source/.config
make -sC source olddefconfig 2>/dev/null
make -sC source -j"$(nproc)" linux modules
make -sC source INSTALL_MOD_PATH="$PWD" INSTALL_MOD_STRIP=1 modules_install
cp source/.config config
strip -o linux source/linux
rm -rf source packages ./*.deb lib/modules/*/build

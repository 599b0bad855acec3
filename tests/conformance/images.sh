#!/bin/bash
# images.sh FOLDER PROGRAMS SOURCE: makes a folder for each layer of the test images, with what upstream's Dockerfiles put there.
# Upstream builds on Alpine, which no registry here serves, so these are of Debian 13.
set -euo pipefail
programs=$2 source=$3
mkdir -p "$1"
cd "$1"
mmdebstrap --quiet --mode=root --variant=extract --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
  --include=base-files,busybox-static,bash,curl,netcat-openbsd,iproute2,bind9-dnsutils,libc-bin,netbase,nginx,socat trixie debian
rm -rf debian/usr/share/{doc,man,locale,perl*} debian/usr/lib/*/{perl*,gconv} debian/var/{cache,lib}/apt debian/dev/*

mkdir -p busybox/{bin,etc,tmp,root,home,var/www,usr/sbin} debian/{tmp,uploads,var/log/nginx,var/lib/nginx}
cp debian/usr/bin/busybox busybox/bin
ln -sf nc.openbsd debian/usr/bin/nc
# Unlike upstream's, the shell of Debian's busybox prefers its own nc to the real one, and drops variables with a hyphen in their name.
ln -sf bash debian/usr/bin/sh
cp debian/usr/bin/bash busybox/bin/sh
(cd debian && cp -a --parents usr/lib/*/{ld-linux*,libc.so*,libtinfo.so*} usr/lib64 lib lib64 ../busybox)
for applet in $(busybox/bin/busybox --list); do
  [[ -e busybox/bin/$applet ]] || ln -s busybox "busybox/bin/$applet"
  [[ -e debian/usr/bin/$applet || -e debian/usr/sbin/$applet ]] || ln -sf busybox "debian/usr/bin/$applet"
done
for root in busybox debian; do
  printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/home:/bin/false >"$root/etc/passwd"
  printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
  chmod 1777 "$root/tmp"
done
echo 'hosts: files dns' >debian/etc/nsswitch.conf

mkdir -p agnhost/etc
cp "$programs/agnhost" "$source"/agnhost/porter/localhost.{crt,key} agnhost
ln -s agnhost agnhost/agnhost-2
cat debian/etc/passwd - >agnhost/etc/passwd <<<user-defined-in-image:x:1000:1000::/home:/bin/sh
cat debian/etc/group - >agnhost/etc/group <<<$'user-defined-in-image:x:1000:\ngroup-defined-in-image:x:50000:user-defined-in-image'

mkdir -p nginx/{etc/nginx,usr/share/nginx/html}
echo 'Welcome to nginx!' >nginx/usr/share/nginx/html/index.html
echo 'events {} http { server { listen 80; root /usr/share/nginx/html; } }' >nginx/etc/nginx/nginx.conf

for animal in kitten nautilus; do cp -r "$source/$animal/html" "$animal"; done
chmod -R u+w .
# The test of image volumes mounts this image, and looks for what upstream's base image has in this file.
install -D -m 644 /dev/stdin kitten/etc/os-release <<<'NAME="Alpine Linux"'
install -D -m 6755 "$programs/nonewprivs" nonewprivs/usr/local/bin/nnp
install -D "$programs/sample-apiserver" sample-apiserver/sample-apiserver

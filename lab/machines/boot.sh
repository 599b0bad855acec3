#!/bin/bash
# A machine's first process. It shuts the shared kernel's settings off from the machine, and becomes systemd.
set -eu
for folder in /proc/sys/*; do
  [[ $folder == /proc/sys/net ]] || mount --bind -o ro "$folder" "$folder"
done
# A kubelet insists on these values, so it is shown files that have them.
mkdir /run/lab
for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  path=${pair%=*}
  echo "${pair#*=}" >"/run/lab/${path##*/}"
  [[ ! -e /proc/sys/$path ]] || mount --bind "/run/lab/${path##*/}" "/proc/sys/$path"
done
# A machine that a logged-in user started inherits that user's audit ID and may not change it, so sshd would refuse every session.
sed -i '/pam_loginuid/s/required/optional/' /etc/pam.d/sshd
exec /sbin/init

#!/bin/bash
# Runs one machine, and boots it again when it reboots. Its mounts are in this process's namespace, and end with it.
set -euo pipefail
runc=$1 system=$2
cd "$3"
mount -t overlay overlay -o "lowerdir=$system,upperdir=$PWD/upper,workdir=$PWD/work" root
while :; do
  status=0
  "$runc" --root "$PWD/runc" run machine || status=$?
  # The kernel ends a namespace's first process with SIGHUP for a reboot, and SIGINT for a halt.
  ((status == 129)) || exit "$status"
done

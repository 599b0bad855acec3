#!/bin/bash
# Runs one guest: boot.sh KERNEL PORT GATEWAY MAC ARGUMENTS... Its memory and its processes end with this process.
set -euo pipefail
kernel=$1 port=$2 gateway=$3 mac=$4
ip address replace "$gateway/24" dev lab
# The guest has a raw socket on a veth pair, since a kernel that is built for several processors crashes on a tap.
ip link show "$port" &>/dev/null || ip link add "$port" type veth peer name "$port-in"
ip link set "$port-in" arp off promisc on up
ip link set "$port" master lab up
mkdir -p memory
mount -t tmpfs -o size=100% memory memory
TMPDIR=$PWD/memory "$kernel" seccomp=on uml_dir="$PWD/memory" root=/dev/ubda rw ubd0=disk ubd1r=cidata.iso \
  "vec0:transport=raw,ifname=$port-in,mac=$mac,depth=64,gro=1" con=null ssl=null con0=null,fd:1 \
  systemd.mask=getty@tty1.service "${@:5}"

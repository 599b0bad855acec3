#!/bin/bash
# runc's hook: cables a machine that is about to boot to the lab's bridge.
set -euo pipefail
port=$1 address=$2 length=$3 gateway=$4 mac=$5
pid=$(sed -E 's/.*"pid":([0-9]+).*/\1/')

ip address replace "$gateway/$length" dev lab
# The cable of the last boot goes only when the kernel has got round to its namespace.
ip link delete "$port" 2>/dev/null || true
ip link add "$port" type veth peer name eth0 address "$mac" netns "$pid"
ip link set "$port" master lab up
nsenter --target "$pid" --net ip -batch - <<EOF
link set lo up
address add $address/$length dev eth0
link set eth0 up
route add default via $gateway
EOF

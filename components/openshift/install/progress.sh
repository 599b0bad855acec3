#!/bin/bash
# Prints each machine's signs of life: what it has asked Apache for, with the status, and which of its ports are open.
source "${0%/*}/step.sh"
enter "$@"
awk '{ split($5, path, "/"); print "@slipway", $3, path[2] ":" $NF }' /var/www/slipway/logs/access | sort -u
for address in $(each machine); do
  for port in 22 6443 10250 22623; do
    if timeout 2 bash -c ": <'/dev/tcp/$address/$port'" 2>/dev/null; then echo "@slipway $address $port"; fi &
  done
done
wait

#!/bin/bash
# Deletes the nftables table that an add-on's pod has left on this node. With no program behind it, the table would drop packets.
source "${0%/*}/step.sh"

has_stopped() { ! grep -qsxF "${setting[program]}" /proc/[0-9]*/comm; }

enter "$@"
wait_for 90 "${setting[program]} to stop" "" has_stopped
if nft "list table ${setting[table]}" &>/dev/null; then nft "delete table ${setting[table]}"; fi

#!/bin/bash
# Runs dnsmasq under a unit of its own, with iPXE's loaders for TFTP.
source "${0%/*}/step.sh"
source "$scripts/packages.sh"
source "$scripts/servers.sh"
source "$scripts/bastion.sh"
config=/etc/slipway/dnsmasq.conf

begin "$@"
while read -r path proof; do
  loader=$(first_present "$proof") || fail "its iPXE package has none of $proof."
  place 644 "$path" "$loader"
done < <(each loader)
if [[ -n ${content[$config]:-} ]]; then
  while read -r name address; do content[$config]+="host-record=$name,$address"$'\n'; done < <(leavers)
  # RHEL 8's dnsmasq has neither of these, and works without them.
  for option in tftp-single-port dhcp-ignore-clid; do
    [[ $(dnsmasq --help) == *"--$option"* ]] || content[$config]=${content[$config]/$option$'\n'/}
  done
  try_config dnsmasq "${content[$config]}" dnsmasq --test -C
  write_given_files
  run_unit slipway-dnsmasq.service
  # dnsmasq does not tell systemd when it is ready, and exits at once if it cannot start.
  sleep 1
  wait_for 20 dnsmasq slipway-dnsmasq.service is_started slipway-dnsmasq.service
fi
finish

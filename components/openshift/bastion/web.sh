#!/bin/bash
# Runs Apache, which gives each machine its boot script and its Ignition file until it has taken them once.
source "${0%/*}/step.sh"
source "$scripts/packages.sh"
source "$scripts/servers.sh"
source "$scripts/bastion.sh"
root=/var/www/slipway config=/etc/slipway/httpd.conf unit=/etc/systemd/system/slipway-httpd.service

# Apache appends to this file and holds it open, so it is rewritten in place, and only when a machine has left.
update_installed() {
  local list=$root/logs/installed machine
  make_directory "$root/logs"
  touch "$list"
  for machine in $(joiners); do [[ $machine == bootstrapped ]] || echo "/ignition/$machine" >>"$list"; done
  grep -Ff <(each machine) "$list" >"$work/list" || true
  cmp -s "$work/list" "$list" || cat "$work/list" >"$list"
}

make_isos() {
  local path
  mkdir -p "$work/iso/boot/grub"{,2}
  cp "$root"/public/coreos/{kernel,initramfs} "$work/iso"
  for path in "${!content[@]}"; do
    [[ $path == "$root"/public/iso/*.cfg ]] || continue
    tee "$work/iso/boot/grub"{,2}/grub.cfg <<<"${content[$path]}" >/dev/null
    "$(first_present 'grub-mkrescue|grub2-mkrescue')" --output "$work/made.iso" "$work/iso" &>"$work/said" ||
      fail "cannot make ${path%.cfg}.iso: $(<"$work/said")"
    place 644 "${path%.cfg}.iso" "$work/made.iso"
  done
}

begin "$@"
httpd=$(first_present 'apache2|httpd')
user=$(getent passwd apache www-data | sed 's/:.*//;q') || [[ -n $user ]]
content[$unit]=${content[$unit]/@httpd@/$httpd}
content[$config]=${content[$config]//@modules@/$(first_present '/usr/lib/apache2/modules|/usr/lib64/httpd/modules')}
content[$config]=${content[$config]//@user@/$user}

update_installed
make_directory "$root/private"
chown "root:$user" "$root/private"
chmod 750 "$root/private"
if [[ -e $state/bootstrapped ]]; then
  unset "content[${setting[until-bootstrapped]}]"
  # These hold the cluster's CA keys, which nothing needs any more.
  rm -f "$state"/install/{bootstrap.ign,.openshift_install_state.json}
elif [[ -e $state/install/bootstrap.ign ]]; then
  place 644 "$root/private/bootstrap.ign" "$state/install/bootstrap.ign"
fi
if [[ ${setting[until-bootstrapped]} == *.cfg ]]; then make_isos; fi
if [[ -e /sys/fs/selinux/enforce ]]; then restorecon -R "$root"; fi

try_config Apache "${content[$config]}" "$httpd" -t -f
write_given_files
run_reloading slipway-httpd.service
wait_for 30 Apache slipway-httpd.service answers http://127.0.0.1:8080/boot.ipxe
finish

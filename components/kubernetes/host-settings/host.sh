#!/bin/bash
# The user's own packages, kernel modules, sysctls, files and time servers.
source "${0%/*}/step.sh"
source "$scripts/packages.sh"
source "$scripts/own-node.sh"

has_apt() { command -v apt-get >/dev/null; }

# shellcheck disable=SC2016 # It is dpkg's field.
is_installed() { if has_apt; then [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; else rpm -q --quiet --whatprovides "$1"; fi; }

names_here() { each "$1" | awk -v column="$(if has_apt; then echo 1; else echo 2; fi)" '$column != "-" { print $column }'; }

add_packages() {
  printf %s "${setting[packages-key]:-}" >"$work/packages.asc"
  if has_apt; then install_debs "$@"; else install_rpms "$@"; fi ||
    fail "cannot install $*. Check the names, and that the host has a package repository."
}

# Only a package that Slipway installed goes when its key does, and not even that if the cluster has come to need it.
set_up_packages() {
  local name missing=()
  for name in $(names_here package); do
    if ! is_installed "$name"; then missing+=("$name") && own package "$name"; fi
    record package "$name"
  done
  for name in $(names_here package) $(names_here needed); do
    if owned_by_any_step package "$name"; then own package "$name"; fi
  done
  ((${#missing[@]} == 0)) || add_packages "${missing[@]}"
  for name in "${missing[@]}"; do is_installed "$name" || fail "$name only stands for other packages. Name one of those."; done
}

load_modules() {
  local name
  for name in $(each module); do
    if owned_by_any_step module "$name"; then own module "$name"; fi
    if [[ ! -d /sys/module/$name ]]; then
      ! in_container || fail "it is a container, so load the module $name on the machine that runs it."
      own module "$name"
      modprobe "$name" 2>"$work/said" || fail "cannot load the module $name: $(<"$work/said")"
    fi
    # A module that is built in may leave no sign.
    if [[ -d /sys/module/$name ]]; then record module "$name"; fi
  done
}

set_sysctls() {
  local name value file
  while read -r name value; do
    file=/proc/sys/${name//.//}
    [[ -f $file ]] || fail "its kernel has no sysctl $name. Correct the name, or list the module that has it."
    [[ $name == net.* ]] || ! in_container || fail "it is a container, so set $name on the machine that runs it."
    mkdir -p "$state/sysctls"
    [[ -e $state/sysctls/$name ]] || cat "$file" >"$state/sysctls/$name"
    own sysctl "$name"
    if is_on_trial; then printf 'echo %q >%q\n' "$(<"$file")" "$file" >>"$trial/undo"; fi
    { echo "$value" >"$file"; } 2>"$work/said" || fail "its kernel refuses $value for $name: $(<"$work/said")"
    record sysctl "$name" "$(xargs <"$file")"
  done < <(each sysctl)
}

chrony_unit() { if has_apt; then echo chrony; else echo chronyd; fi; }
chrony_file() { if has_apt; then echo /etc/chrony/chrony.conf; else echo /etc/chrony.conf; fi; }

# On Debian and Ubuntu chrony takes the place of systemd-timesyncd, which apt must be free to remove.
add_chrony() {
  local apt_guard=() file
  ! in_container || fail "it is a container, so set its clock on the machine that runs it."
  is_installed chrony || add_packages chrony
  file=$(chrony_file)
  content[$file]=${setting[chrony]}$'\n' mode[$file]=644
  setting[given]+=${setting[given]:+$'\n'}$file
  systemctl enable --quiet "$(chrony_unit)"
}

# Prints "PATH UNIT" for each file that restarts a service, now or in the last run.
readers() {
  { each told && sed -n 's/^setting //p' "$work/last-record" 2>/dev/null; } |
    awk -v chrony="$(chrony_file) $(chrony_unit)" '$1 == "ntpServers" { print chrony } $1 ~ /^\// { for (i = 2; i <= NF; i++) print $1, $i }' | sort -u || true
}

restart_readers() {
  local path name names=()
  while read -r path name; do
    if [[ ! -v content[$path] ]] || ! is_started "$name.service" || started_before "$name.service" "$path"; then names+=("$name"); fi
  done <"$work/readers"
  ((${#names[@]} > 0)) || return 0
  systemctl daemon-reload
  for name in $(printf '%s\n' "${names[@]}" | sort -u); do
    if [[ $(systemctl show -p LoadState --value "$name.service") == not-found ]]; then
      [[ " $(each told | xargs) " != *" $name "* ]] || fail "it has no service $name. Correct that file's restart, or list the service's package."
      continue
    fi
    systemctl reset-failed "$name.service" 2>/dev/null || true
    timeout 300 systemctl restart "$name.service" || { show_log "$name.service" && fail "$name did not start. The lines above are from its log."; }
    wait_for 30 "$name to stay up" "$name.service" has_ended_well_or_stays_up "$name.service"
  done
}

has_ended_well_or_stays_up() {
  # systemd will not start it again, so to wait longer would only delay the rollback.
  if systemctl is-failed --quiet "$1"; then give_up; fi
  stays_up "$1" || { ! systemctl is-active --quiet "$1" && [[ $(systemctl show -p Result --value "$1") == success ]]; }
}

begin "$@"
was_ready=false
if node_is_ready &>/dev/null; then was_ready=true; fi
for tree in $(each tree); do own_tree "$tree"; done
set_up_packages
if [[ -n ${setting[chrony]:-} ]]; then add_chrony; fi
readers >"$work/readers"
begin_trial "host $(awk '{ print $2 ".service" }' "$work/readers" | sort -u | xargs)" true
write_given_files
load_modules
set_sysctls
restart_readers
if $was_ready && is_on_trial; then wait_for 60 "its Node to be Ready" kubelet.service node_is_ready; fi
while read -r line; do record setting "$line"; done < <(each told)
finish

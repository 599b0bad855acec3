#!/bin/bash
# Installs the OS packages that are missing. Each need is "PROOF DEB RPM".
declare work
declare -A setting
apt_guard=(--no-remove)

# The bundle's lock has vouched for these packages.
is_bundled() { [[ ${setting[packages]:-} == file:* ]]; }

# unattended-upgrades holds apt's locks for minutes. With its own lists and cache, apt waits only for dpkg's lock.
apt_install() {
  local options=(-qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "Dir::Etc::SourceList=$work/sources.list")
  options+=(-o DPkg::Lock::Timeout=900 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold -o APT::Sandbox::User=root)
  mkdir -p "$work"/{lists,cache/archives}/partial
  with_proxy apt-get "${options[@]}" "$1" update || true
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 with_proxy apt-get "${options[@]}" --yes --no-install-recommends "${apt_guard[@]}" "$1" install "${@:2}" >/dev/null
}

install_debs() {
  # After dpkg was killed, apt refuses to install anything until this has run.
  if [[ -n $(ls /var/lib/dpkg/updates) ]]; then dpkg --configure --pending || true; fi
  : >"$work/sources.list"
  if [[ -n ${setting[packages]:-} ]]; then
    local trust=signed-by=$work/packages.asc
    if is_bundled; then trust=trusted=yes; fi
    echo "deb [$trust] ${setting[packages]} ./" >"$work/sources.list"
    # A host with no route out would wait long for its own repositories, so they are asked only if this one falls short.
    if apt_install -oDir::Etc::SourceParts=- "$@"; then return; fi
    ! is_bundled || return 1
  fi
  if [[ -f /etc/apt/sources.list ]]; then cat /etc/apt/sources.list >>"$work/sources.list"; fi
  apt_install -oAcquire::Retries=2 "$@"
}

install_rpms() {
  local options=(--assumeyes --quiet --setopt=install_weak_deps=False '--setopt=*.skip_if_unavailable=True')
  [[ -z ${setting[packages]:-} ]] || options+=("--repofrompath=slipway,${setting[packages]}")
  if is_bundled; then
    options+=(--repo=slipway --setopt=slipway.gpgcheck=0)
  elif [[ -n ${setting[packages]:-} ]]; then
    options+=(--setopt=slipway.gpgcheck=1 "--setopt=slipway.gpgkey=file://$work/packages.asc")
  fi
  with_proxy timeout 1800 dnf "${options[@]}" install "$@"
}

# Prints the first of these commands or paths that exists, which shows that its package is installed. A | separates them.
first_present() {
  local proof
  for proof in ${1//|/ }; do
    if [[ -e $proof && $proof == /* ]]; then echo "$proof" && return; fi
    if command -v "$proof"; then return; fi
  done
  return 1
}

install_packages() {
  local proof deb rpm debs=() rpms=() daemon
  while read -r proof deb rpm; do
    if first_present "$proof" >/dev/null; then continue; fi
    debs+=("$deb") rpms+=("$rpm")
  done < <(each need)
  ((${#debs[@]} > 0)) || return 0
  printf %s "${setting[packages-key]:-}" >"$work/packages.asc"
  if command -v apt-get >/dev/null; then install_debs "${debs[@]}"; else install_rpms "${rpms[@]}"; fi ||
    fail "cannot install ${debs[*]}. Give the host a package repository, or set slipway:downloads.packages and the packagesKey that signs it."
  # Debian starts these on install, and they would hold the ports that Slipway's own units need.
  for daemon in haproxy keepalived; do
    if [[ " ${debs[*]} " == *" $daemon "* ]]; then systemctl disable --quiet --now "$daemon" 2>/dev/null; fi
  done
}

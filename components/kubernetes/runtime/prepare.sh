#!/bin/bash
# Does all that restarts no program: OS packages, the firewall, and the downloads of every later step.
source "${0%/*}/step.sh"
source "$scripts/packages.sh"
source "$scripts/firewall.sh"
source "$scripts/vm.sh"

stage_downloads() {
  local url sums wanted=()
  while read -r url sums _; do
    fetch "${url//\{arch\}/$(architecture)}" "${sums//\{arch\}/$(architecture)}"
    wanted+=(! -path "$fetched*")
    try_flags "${url##*/}"
  done < <(each download)
  [[ ! -d $state/cache ]] || find "$state/cache" -type f ! -name '*.yaml*' ! -name '*-packages.tar' "${wanted[@]}" -delete
}

# A new release may have dropped a flag, and `--version` fails on that. Status 126 means that /var is mounted noexec.
try_flags() {
  local flags status=0
  mapfile -t flags < <(each "flag-of-$1")
  ((${#flags[@]} > 0)) || return 0
  chmod u+x "$fetched"
  "$fetched" "${flags[@]}" --version &>"$work/said" || status=$?
  ((status == 0 || status == 126)) || fail "$1 refuses its extraArgs, and nothing was stopped: $(grep -m 1 -oiE '(^error|failed to parse).*' "$work/said" || true)"
}

begin "$@"
# containerd refuses to start a pod where AppArmor is on and its parser is missing.
if [[ -n ${setting[trusted]:-} ]] && grep -qs Y /sys/module/apparmor/parameters/enabled && ! in_container; then
  setting[need]+=$'\napparmor_parser apparmor apparmor-parser'
fi
install_packages
prepare_vm
open_firewall
stage_downloads
finish

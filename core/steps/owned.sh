#!/bin/bash
# Each step lists what it makes, before it makes it. The wipe, and a step that no longer wants a thing, undo only that.
declare state work step

is_claimed_by() {
  grep -qsx format=1 "$state/owner" && grep -qxF "cluster=$1" "$state/owner" && grep -qxF "node=$2" "$state/owner"
}

owned_by_any_step() { grep -qsxF -- "$*" "$state"/owned/* /dev/null; }

own() {
  echo "$*" >>"$work/kept"
  grep -qxF -- "$*" "$state/owned/$step" || echo "$*" >>"$state/owned/$step"
}

undo() {
  local kind=$1 value=$2 words
  read -ra words <<<"$value"
  case $kind in
    unit)
      systemctl disable --quiet "$value" 2>/dev/null || true
      systemctl stop "$value" 2>/dev/null || true
      systemctl reset-failed "$value" 2>/dev/null || true
      rm -f "/var/lib/systemd/timers/stamp-$value"
      ;;
    file)
      rm -f "${value%/*}/.${value##*/}".slipway-*
      if [[ -e $state/replaced$value || -L $state/replaced$value ]]; then
        cp -a --remove-destination "$state/replaced$value" "$value"
      else
        rm -f "$value"
      fi
      ;;
    firewalld)
      firewall-cmd --quiet --zone="${words[0]}" "--remove-${words[1]}" || true
      firewall-cmd --quiet --permanent --zone="${words[0]}" "--remove-${words[1]}" || true
      ;;
    ufw) ufw delete "${words[@]}" >/dev/null || true ;;
    ufw-route) ufw route delete "${words[@]}" >/dev/null || true ;;
    selinux) setsebool -P "$value" off || true ;;
    sysctl)
      { cat "$state/sysctls/$value" >"/proc/sys/${value//.//}"; } 2>/dev/null || true
      rm -f "$state/sysctls/$value"
      ;;
    # These three commands refuse what is in use, or what another package needs.
    module) modprobe --remove "$value" 2>/dev/null || true ;;
    package) if command -v apt-get; then dpkg --remove "$value"; else rpm --erase "$value"; fi &>/dev/null || true ;;
  esac
}

# Removes the units, files, firewall rules and host settings that this step made earlier and has not made now. Only the wipe removes data.
drop_unwanted() {
  local kind value list=$state/owned/$step
  while read -r kind value; do
    # A firewall rule or file may be in two steps' lists, and stays on the host until no list has it.
    [[ $(grep -lxF -- "$kind $value" "$state"/owned/*) != "$list" ]] || undo "$kind" "$value"
    grep -vxF -- "$kind $value" "$list" >"$work/list" || true
    mv "$work/list" "$list"
  done < <(grep -vxFf "$work/kept" "$list" | grep -E '^(unit|file|firewalld|ufw|ufw-route|given|sysctl|module|package) ' | sort -r || true)
}

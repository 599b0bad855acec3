#!/bin/bash
# Opens what the cluster needs in firewalld or ufw, and switches neither off. A rule that was there stays the user's.

firewalld_allow() {
  if owned_by_any_step firewalld "$@" || ! firewall-cmd --quiet --permanent --zone="$1" "--query-$2"; then own firewalld "$@"; fi
  firewall-cmd --quiet --permanent --zone="$1" "--add-$2"
  firewall-cmd --quiet --zone="$1" "--add-$2"
}

open_firewalld() {
  local zone value
  zone=$(firewall-cmd --get-zone-of-interface="$(own_interface)" 2>/dev/null) || zone=$(firewall-cmd --get-default-zone)
  for value in $(each port); do firewalld_allow "$zone" "port=${value/:/-}"; done
  for value in $(each trusted); do firewalld_allow trusted "source=$value"; done
  if [[ -n ${setting[vrrp-peer]:-} ]]; then firewalld_allow "$zone" protocol=vrrp; fi
}

# ufw_allow KIND RULE...
ufw_allow() {
  local kind=$1 command=(ufw)
  shift
  [[ $kind == ufw ]] || command+=(route)
  if owned_by_any_step "$kind" "$@" || ! ufw show added | grep -xF "${command[*]} $*" >/dev/null; then own "$kind" "$@"; fi
  "${command[@]}" "$@" >/dev/null
}

open_ufw() {
  local value
  for value in $(each port); do ufw_allow ufw allow "$value"; done
  for value in $(each trusted) $(each vrrp-peer); do ufw_allow ufw allow from "$value"; done
  for value in $(each trusted); do
    ufw_allow ufw-route allow from "$value"
    ufw_allow ufw-route allow to "$value"
  done
}

open_firewall() {
  if systemctl is-active --quiet firewalld; then
    open_firewalld
  elif [[ $(ufw status 2>/dev/null) == "Status: active"* ]]; then
    open_ufw
  fi
}

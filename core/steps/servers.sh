#!/bin/bash
# Has each server check its own configuration before that goes live.
declare work

# try_config SERVER TEXT COMMAND...: the command is given the path of a file with that text.
try_config() {
  printf %s "$2" >"$work/tried"
  "${@:3}" "$work/tried" >"$work/said" 2>&1 || fail "$1 refuses its configuration: $(<"$work/said")"
}

prepare_haproxy() {
  try_config HAProxy "$1" haproxy -c -f
  # SELinux lets HAProxy use only the web's ports unless these are on. The first is RHEL's, and the others are Debian's.
  local boolean wanted=()
  for boolean in haproxy_connect_any haproxy_{bind,connect}_all_tcp_ports; do
    [[ $(getsebool "$boolean" 2>/dev/null) == *off ]] || continue
    own selinux "$boolean"
    wanted+=("$boolean=on")
  done
  ((${#wanted[@]} == 0)) || setsebool -P "${wanted[@]}"
}

# run_reloading UNIT: a new configuration then cuts no connection, if the step lists it as `reloaded`.
run_reloading() {
  local was_running=false
  if is_started "$1"; then was_running=true; fi
  run_unit "$1"
  if $was_running; then systemctl reload "$1"; fi
}

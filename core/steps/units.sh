#!/bin/bash
# Starts units, and restarts one only when its process is older than a file that it reads.
declare -A setting

restarts_of() { if [[ -n $1 ]]; then systemctl show -p NRestarts --value "$1"; else echo 0; fi; }

# Of a log, prints the last few errors and the last line. A program that has crashed is already starting again, and
# its new lines would hide the cause, so the log is read only as far as the last crash.
telling_lines() {
  awk '
    /Main process exited, code=(dumped|exited, status=[1-9])/ { crash = NR }
    { line[NR] = $0 }
    END {
      last = crash > 1 ? crash - 1 : NR
      for (i = last; i > 0 && kept < 6; i--) {
        if (i < last && line[i] !~ /^[EF][0-9][0-9][0-9][0-9] |^(Error|error|panic|fatal)|level"?[=:]"?(error|fatal|panic)|ALERT/) continue
        message = line[i]
        gsub(/[0-9]+/, "", message)
        if (!seen[message]++) telling[++kept] = line[i]
      }
      while (kept > 0) print substr(telling[kept--], 1, 400)
    }'
}

show_log() {
  [[ -n $1 ]] || return 0
  journalctl --no-pager --quiet --output cat --lines 3000 --since "-$((SECONDS + 2))s" --unit "$1" | telling_lines >&2
}

# started_before UNIT FILE. Ubuntu 22.04's systemctl ignores the format, and gives whole seconds of the local zone.
started_before() {
  local started
  started=$(TZ=UTC systemctl show --timestamp=us+utc -p InactiveExitTimestamp --value "$1")
  [[ $started == *.* ]] || started=${started/ UTC/.999999 UTC}
  [[ -n $(find "$2" -newermt "${started:-@0}") ]]
}

# A unit reads its own file, and those of this step's files that it names. It rereads those that are `reloaded` by itself.
# restarts.ts follows the same rule, to say in the plan what will restart.
is_stale() {
  local file=/etc/systemd/system/$1 path
  for path in "$file" $(files_named_in "$file"); do
    if grep -qxF "$path" <<<"${setting[reloaded]:-}"; then continue; fi
    if started_before "$1" "$path"; then return; fi
  done
  return 1
}

is_started() { [[ $(systemctl show -p SubState --value "$1") =~ ^(running|exited|waiting|start)$ ]]; }

# Prints the second in which a unit started. The date of Rust's coreutils reads ISO 8601, but not systemctl's own form.
started_at() {
  local day time
  read -r _ day time _ < <(TZ=UTC systemctl show -p InactiveExitTimestamp --value "$1")
  if [[ -n $time ]]; then date -d "${day}T${time}Z" +%s; else echo 0; fi
}

# A program in a crash loop may answer between its crashes, so one that systemd had to restart must last for longer.
stays_up() {
  local seconds=4
  (($(restarts_of "$1") == 0)) || seconds=10
  systemctl is-active --quiet "$1" && (($(date +%s) - $(started_at "$1") > seconds))
}

needs_start() { ! is_started "$1" || is_stale "$1"; }

# systemd reads a new unit by itself, and a reload is slow. A timer does not notice that its service has changed.
is_loaded_as_written() {
  local known
  known=$(systemctl show -p FragmentPath -p NeedDaemonReload "$1")
  [[ $1 == *.service && $known == *"FragmentPath=/etc/systemd/system/$1"* && $known == *NeedDaemonReload=no* ]]
}

# run_unit UNIT [--no-block]
run_unit() {
  own unit "$1"
  record unit "$1"
  systemctl is-enabled --quiet "$1" || systemctl enable --quiet --no-reload "$1"
  needs_start "$1" || return 0
  is_loaded_as_written "$1" || systemctl daemon-reload
  systemctl reset-failed "$1" 2>/dev/null || true
  timeout 300 systemctl restart "$@" && return
  show_log "$1"
  fail "$1 did not start. The lines above are from its log."
}

answers() { curl --silent --show-error --fail --max-time 3 --output /dev/null "$@"; }

kubelet_is_healthy() { answers http://127.0.0.1:10248/healthz && stays_up kubelet.service; }

# Prints the address of the API as this node's kubelet was given it.
node_endpoint() { sed -n 's/^ *server: //p' /etc/kubernetes/bootstrap-kubelet.conf; }

# Any answer will do, since the API may take no anonymous requests.
api_answers_at() { answers --no-fail --insecure "$1/livez"; }

# as_etcd_member COMMAND...: gives curl this member's certificate. AppArmor 5 keeps curl out of /etc/etcd, so it gets pipes.
as_etcd_member() { "$@" --cert <(cat /etc/etcd/pki/member.crt) --key <(cat /etc/etcd/pki/member.key); }

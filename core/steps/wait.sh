#!/bin/bash
# Waits for something to come true. A crash loop ends the wait early, and a host that is slow but at work prolongs it.
declare work unit

# A wait is prolonged in steps of this many seconds, to at most this many times its limit.
wait_step=15 wait_factor=10

# The command that wait_for runs may call these, to end the wait at once or to name the process that it waits for.
give_up() { deadline=0 last_deadline=0; }
watch_process() { watched=$1; }

# Prints the clock ticks that the watched process has used, that the host was idle, and that have passed on all its processors.
ticks() {
  local used=0 fields
  if [[ -n $unit ]]; then watched=$(systemctl show -p MainPID --value "$unit"); fi
  if read -ra fields 2>/dev/null <"/proc/${watched:-0}/stat"; then used=$((fields[13] + fields[14])); fi
  awk -v used="$used" 'NR == 1 { printf "%s %s %.0f\n", used, $5, $2 + $3 + $4 + $5 + $6 + $7 + $8 + $9 }' /proc/stat
}

# is_at_work BEFORE AFTER: whether, between two readings of the ticks, the process used a tenth of a processor or the
# host was idle for less than a tenth of the time. Time in which it waited for a disk or a hypervisor is not idle.
is_at_work() {
  local before after
  read -ra before <<<"$1"
  read -ra after <<<"$2"
  local used=$((after[0] - before[0])) idle=$((after[1] - before[1])) passed=$((after[2] - before[2]))
  ((used * 10 * $(nproc) > passed || idle * 10 < passed))
}

# wait_for SECONDS WHAT UNIT COMMAND...: the unit, if any, is the one whose log explains a failure.
wait_for() {
  local began=$SECONDS what=$2 unit=$3 deadline=$((SECONDS + $1)) last_deadline=$((SECONDS + $1 * wait_factor))
  local crashes watched='' sample='' next
  shift 3
  # A program that worked a moment ago is given fewer tries, since the cluster is without it meanwhile.
  crashes=$(($(restarts_of "$unit") + $(if is_on_trial; then echo 2; else echo 4; fi)))
  until "$@" >"$work/attempt" 2>&1; do
    if [[ -z $sample ]] && ((SECONDS > deadline - wait_step)); then
      sample=$(ticks)
    elif ((SECONDS > deadline && SECONDS < last_deadline)) && next=$(ticks) && is_at_work "$sample" "$next"; then
      sample=$next deadline=$((SECONDS + wait_step))
    elif ((SECONDS > deadline)); then
      stop_waiting
    fi
    (($(restarts_of "$unit") <= crashes)) || stop_waiting
    # On a slow host, asking often would take the processor from the program that is being waited for.
    if ((SECONDS - began < 20)); then sleep 0.4; else sleep 2; fi
  done
}

stop_waiting() {
  tail -n 10 "$work/attempt" >&2
  show_log "$unit"
  fail "gave up waiting for $what after $((SECONDS - began)) s. The lines above give the cause."
}

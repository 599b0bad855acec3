#!/bin/bash
# What every step begins and ends with: its arguments, the locks, the ownership check and the record of its work.
set -Eeuo pipefail
shopt -s inherit_errexit nullglob
export CONTAINERD_SUPPRESS_DEPRECATION_WARNINGS=1 LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# Hardened images set a tight umask, and proxies in /etc/environment would swallow traffic inside the cluster.
umask 022
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY

state=/var/lib/slipway
scripts=${BASH_SOURCE[0]:-}
scripts=${scripts%/*}
declare -A setting=() content=() mode=()

source "$scripts/owned.sh"
source "$scripts/files.sh"
source "$scripts/units.sh"
source "$scripts/wait.sh"
source "$scripts/downloads.sh"
source "$scripts/kube.sh"
source "$scripts/trial.sh"

fail() {
  echo "slipway: ${setting[node]:-this host}: $*" >&2
  exit 1
}

# Prints the values of a setting that may be given any number of times, one per line.
each() { [[ -z ${setting[$1]:-} ]] || printf '%s\n' "${setting[$1]}"; }

in_container() { systemd-detect-virt --container --quiet; }

own_interface() { ip -o -4 address show to "${setting[address]}/32" | awk 'NR == 1 { print $2 }'; }

# An argument is KEY=VALUE, or a line "file MODE PATH" and then that file's content.
read_arguments() {
  local argument key bits path
  for argument; do
    if [[ $argument == "file "* ]]; then
      read -r _ bits path <<<"${argument%%$'\n'*}"
      mode[$path]=$bits
      content[$path]=${argument#*$'\n'}
    else
      key=${argument%%=*}
      setting[$key]+=${setting[$key]:+$'\n'}${argument#*=}
    fi
  done
}

# What a step and an operation share: the locks, the ownership check and a folder to work in.
enter() {
  read_arguments "$@"
  step=${setting[step]}
  trap 'fail "$step failed at: $BASH_COMMAND"' ERR

  # A script can outlive a killed Pulumi. Steps hold the host's lock together, and the wipe waits until it has that alone.
  [[ -d $state ]] || fail "Slipway has not claimed it. Run pulumi up."
  exec 8<"$state" 9>"/run/slipway-$step.lock"
  flock --shared --wait 900 8 || fail "a wipe has held this host for 15 minutes."
  flock --wait 900 9 || fail "an earlier run of $step has not ended in 15 minutes. End it, and run pulumi up again."
  is_claimed_by "${setting[cluster]}" "${setting[node]}" ||
    fail "it is not this node of cluster ${setting[cluster]}: its owner file says $(xargs <"$state/owner")."

  work=$state/work/$step trial=$state/trials/$step
  # A step that was killed may have left new files that its rollback unit has not yet put back.
  roll_back
  rm -rf "$work"
  mkdir -p "$work" "$state"/{steps,owned,installed}
  touch "$work"/{record,kept}
  trap 'fail_trial; rm -rf "$work"' EXIT
}

begin() {
  local secrets=()
  eval "secrets=($(sed '1,/^#slipway$/d'))"
  [[ "$* ${secrets[*]: -1}" == *" secret-digest="* ]] || fail "the step's input was cut short. Run pulumi up again."
  enter "$@" "${secrets[@]}"

  # What follows the colon holds only for the run that made this revision, so a repeat must not act on it.
  this_run=${setting[revision]#*:}
  if grep -qsxF "revision ${setting[revision]}" "$state/steps/$step"; then this_run=; fi
  if [[ -e $state/steps/$step ]]; then mv "$state/steps/$step" "$work/last-record"; fi
  touch "$state/owned/$step"
}

# keep NAME TEXT: a small fact that outlives a failed step.
keep() {
  echo "$2" >"$work/fact"
  cmp -s "$work/fact" "$state/$1" || save_for_rollback "$state/$1"
  mv "$work/fact" "$state/$1"
}

# Adds a line to what the next preview checks.
record() { echo "$*" >>"$work/record"; }

finish() {
  end_trial
  drop_unwanted
  local key
  for key in revision digest secret-revision secret-digest; do record "$key" "${setting[$key]}"; done
  mv "$work/record" "$state/steps/$step"
}

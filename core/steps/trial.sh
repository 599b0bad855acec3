#!/bin/bash
# A change to a program that works is a trial: unless the step ends well, the host itself puts the old files back.
# In the trial's folder, `old` has the files that were replaced, and `new` an empty file for each that was added.
# `undo` has the commands that put back what is not a file.
declare state work step trial
declare -A setting
on_trial=() still_works=()
way_on="Correct or revert the edit, and run pulumi up. A new version cannot be reverted once any host has served it."

# begin_trial PROGRAMS COMMAND...: the command tells whether they work. If they are broken already, no change of them is rolled back.
begin_trial() {
  "${@:2}" &>/dev/null || return 0
  read -ra on_trial <<<"$1"
  still_works=("${@:2}")
}

is_on_trial() { [[ -e ${trial:-}/programs ]]; }

# The step dies with its SSH connection or its host, so a unit waits for it to end. That unit also starts at boot.
watch_from_a_unit() {
  local name=slipway-rollback-$step.service script=$trial.sh units=/etc/systemd/system
  {
    declare -p state step trial
    declare -f
    echo "PATH=$PATH roll_back_when_step_ends"
  } >"$script"
  printf '%s\n' '[Unit]' "Description=Roll back an unfinished change of $step" \
    '[Service]' "ExecStart=/bin/bash $script" '[Install]' WantedBy=multi-user.target >"$units/$name"
  ln -sf "$units/$name" "$units/multi-user.target.wants/$name"
  sync "$script" "$units/$name" "$units/multi-user.target.wants"
  # systemctl warns of a unit that an earlier trial had loaded, which would stand first among a failure's lines.
  systemctl restart --quiet "$name" 2>/dev/null
}

roll_back_when_step_ends() {
  exec 8<"$state" 9>"/run/slipway-$step.lock"
  flock --shared 8
  flock 9
  roll_back
  rm -f /etc/systemd/system/{,multi-user.target.wants/}"slipway-rollback-$step.service" "$trial.sh"
}

open_trial() {
  rm -rf "$trial"
  mkdir -p "$trial"/{old,new}
  if [[ -e $work/last-record ]]; then cp "$work/last-record" "$trial/record"; fi
  touch "$trial/began"
  watch_from_a_unit
  printf '%s\n' "${on_trial[@]}" >"$trial/programs"
}

# Call it before a file changes. The copy keeps its age, so that a program that was never restarted is not stale with it.
save_for_rollback() {
  ((${#on_trial[@]} > 0)) && [[ ! -e $trial/old$1 && ! -e $trial/new$1 ]] || return 0
  is_on_trial || open_trial
  mkdir -p "$trial"/{old,new}"${1%/*}"
  if [[ -e $1 ]]; then
    cp -a --reflink=auto "$1" "$trial/copy"
    sync "$trial/copy"
    mv "$trial/copy" "$trial/old$1"
  else
    touch "$trial/new$1"
  fi
}

changed_files() { find "$trial"/{old,new} ! -type d -printf '/%P\n' 2>/dev/null || true; }

# narrow_trial PROGRAMS PATH...: the other programs have passed, so only these programs and files can still go back.
narrow_trial() {
  ((${#on_trial[@]} > 0)) || return 0
  local path
  read -ra on_trial <<<"$1"
  rm -f "$work/last-record"
  is_on_trial || return 0
  rm -f "$trial/record"
  while read -r path; do
    [[ " ${*:2} " == *" $path "* ]] || rm -f "$trial"/{old,new}"$path"
  done < <(changed_files)
  printf '%s\n' "${on_trial[@]}" >"$trial/programs"
}

end_trial() {
  on_trial=()
  rm -f "$trial/programs"
  rm -rf "$trial"
}

# A kubelet that still has a static pod when it meets the successor looks again only after 10 to 15 seconds.
# The last thing that the kubelet removes of a pod is the cgroup, which like the pod's logs is named after its UID.
remove_static_pod() {
  local name=${1##*/} logs until=$((SECONDS + 10))
  rm -f "$1"
  for logs in /var/log/pods/kube-system_"${name%.yaml}"-*; do
    while ((SECONDS < until)) && [[ -n $(find /sys/fs/cgroup -maxdepth 5 -name "*pod${logs##*_}*" -print -quit 2>/dev/null) ]]; do
      sleep 0.2
    done
  done
  sleep 0.3
}

put_files_back() {
  local path staged
  while read -r path; do
    staged=${path%/*}/.${path##*/}.slipway-$step
    if [[ $path == /etc/kubernetes/manifests/* ]] && ! cmp -s "$trial/old$path" "$path"; then remove_static_pod "$path"; fi
    if [[ -e $trial/old$path ]]; then
      cp -a "$trial/old$path" "$staged" && sync "$staged" && mv -fT "$staged" "$path" && relabel "$path"
    else
      rm -f "$path"
    fi
  done < <(changed_files)
}

# It can be cut off and run again. The kubelet follows a static pod's manifest by itself.
roll_back() {
  is_on_trial || return 0
  local program
  put_files_back
  [[ ! -e $trial/undo ]] || bash "$trial/undo" || true
  systemctl daemon-reload
  for program in $(<"$trial/programs"); do
    if [[ $program == *.yaml ]]; then
      apply "$program" >/dev/null || true
    elif [[ $program != *.service ]]; then
      continue
    elif [[ ! -e /etc/systemd/system/$program && ! -e /lib/systemd/system/$program ]] && owned_by_any_step unit "$program"; then
      undo unit "$program"
    elif ! is_started "$program" || ! started_before "$program" "$trial/began"; then
      systemctl restart --no-block "$program" || true
    fi
  done
  # With its old record the step is up to date again as soon as the edit is reverted.
  if [[ -e $trial/record ]]; then cp "$trial/record" "$state/steps/$step"; fi
  end_trial
}

fail_trial() {
  is_on_trial || return 0
  local programs=("${on_trial[@]##*/}") outcome="serve again"
  roll_back
  (wait_for 120 "the old settings" "" "${still_works[@]}") &>/dev/null || outcome="do not serve yet: see slipway status"
  programs=("${programs[@]%.*}")
  echo "slipway: ${setting[node]}: the change of ${programs[*]} was rolled back, and the old settings $outcome. $way_on" >&2
}

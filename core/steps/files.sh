#!/bin/bash
# Puts files in place by a rename, and leaves alone one that is already right, since a unit is restarted when its file is newer than its process.
declare state work step
declare -A content mode

make_directory() {
  [[ ! -d ${1:-/} ]] || return 0
  make_directory "${1%/*}"
  own directory "$1"
  mkdir -p "$1"
}

# The wipe empties a folder that is listed as a `tree`. One that already holds data is listed as a `directory`, and is only removed if empty.
own_tree() {
  if [[ -z $(find "$1" -mindepth 1 -maxdepth 1 ! -name lost+found -print -quit 2>/dev/null) ]]; then
    own tree "$1"
  else
    own directory "$1"
  fi
  make_directory "$1"
}

own_file() {
  make_directory "${1%/*}"
  if [[ -e $1 || -L $1 ]] && ! owned_by_any_step file "$1"; then
    mkdir -p "$state/replaced${1%/*}"
    cp -a "$1" "$state/replaced$1"
  fi
  own file "$1"
}

track() {
  local sum facts
  sum=$(sum_of "$1") facts=$(stat -c '%a %s:%.9Z:%i' "$1")
  record file "${facts% *}" "$sum" "${facts#* }" "$1"
}

# The same for many small files, with two processes for all of them.
track_all() {
  paste -d ' ' <(stat -c 'file %a %s:%.9Z:%i' "$@") <(sha256sum "$@") | awk '{ print $1, $2, $4, $3, $5 }' >>"$work/record"
}

# A file that is moved keeps the SELinux label of the folder that it was made in, which its reader may be denied.
relabel() { if [[ -e /sys/fs/selinux/enforce ]]; then restorecon -R "$1"; fi; }

# place MODE PATH SOURCE
place() {
  local staged=${2%/*}/.${2##*/}.slipway-$step
  own_file "$2"
  if [[ -L $2 ]] || ! cmp -s "$3" "$2"; then
    save_for_rollback "$2"
    install -m "$1" "$3" "$staged"
    sync "$staged"
    touch "$staged"
    mv -fT "$staged" "$2"
    relabel "$2"
  elif [[ $(stat -c %a "$2") != "$1" ]]; then
    chmod "$1" "$2"
  fi
  track "$2"
}

# write MODE PATH TEXT
write() {
  (umask 077 && printf '%s' "$3" >"$work/text")
  place "$1" "$2" "$work/text"
}

# A file of the user's goes before its program restarts, which may read a whole folder. Another step may still want it.
drop_users_files() {
  local path list=$state/owned/$step
  while read -r path; do
    if [[ -v content[$path] || $(grep -lxF "file $path" "$state"/owned/*) != "$list" ]]; then continue; fi
    save_for_rollback "$path"
    undo file "$path"
  done < <(sed -n 's/^given //p' "$list")
}

write_given_files() {
  local path
  drop_users_files
  for path in $(each given); do own given "$path"; done
  for path in "${!content[@]}"; do write "${mode[$path]}" "$path" "${content[$path]}"; done
}

# Of the files that this step has placed, prints those that the given file names.
files_named_in() {
  local path
  while read -r path; do
    if grep -qwF -- "$path" "$1"; then echo "$path"; fi
  done < <(awk '$1 == "file" { print $5 }' "$work/record" | sort -u)
}

#!/bin/bash
# logs.sh PROGRAM LINES [follow]: it follows pod-logs.sh. With no program it gives the logs of all that Slipway runs.
program=$1 lines=$2 follow=$3

# The next container of a pod writes to another file, so the newest is looked for every second.
follow_pod() {
  local now file='' from=(--lines 0) reader=''
  while sleep 1; do
    now=$(pod_logs "$1" | tail -n 1)
    [[ $now != "$file" ]] || continue
    [[ -z $reader ]] || kill "$reader"
    tail --pid $$ -F "${from[@]}" "$now" > >(stdbuf -oL cut -d ' ' -f 1,4-) 2>/dev/null &
    file=$now reader=$! from=(--lines +1)
  done
}

pods=() units=()
if [[ -z $program ]]; then
  mapfile -t pods < <(static_pods)
  mapfile -t units < <(own_units | sed 's/^/--unit=/')
elif is_static_pod "$program"; then
  pods=("$program")
elif [[ $(systemctl show -p LoadState --value "$program.service") == not-found ]]; then
  exit 44
else
  units=("--unit=$program")
fi

journal() { ((${#units[@]} == 0)) || journalctl --no-pager --quiet --output short-iso "${units[@]}" "$@"; }

for pod in "${pods[@]}"; do
  [[ -n $program ]] || echo "==> $pod <=="
  log_of "$pod" "$lines"
done
[[ -n $follow ]] || { journal --lines "$lines" && exit; }

# With no terminal, no signal says that the reader has gone. But tail ends when its output is closed, even with nothing to write.
trap 'kill 0' EXIT
for pod in "${pods[@]}"; do follow_pod "$pod" & done
journal --lines "$lines" --follow &
tail -f /dev/null

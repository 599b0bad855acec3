#!/bin/bash
# Runs several steps in turn, and leaves out those that are intact. Given a node's `cni`, it ends when the Node is Ready.
source "${0%/*}/step.sh"
source "$scripts/own-node.sh"
declare -A script_of=() arguments_of=() revisions_of=()
own_arguments=() parts=()

# "part=NAME SCRIPT" begins a step's arguments, and "part=NAME" goes on with them. Those before the first are this script's own.
sort_arguments() {
  local argument part='' script
  for argument; do
    if [[ $argument == part=* ]]; then
      read -r part script <<<"${argument#*=}"
      if [[ -n $script ]]; then parts+=("$part") && script_of[$part]=$script; fi
    elif [[ -z $part ]]; then
      own_arguments+=("$argument")
    else
      arguments_of[$part]+=${argument@Q}$'\n'
      [[ $argument != revision=* && $argument != secret-revision=* ]] || revisions_of[$part]+=${argument/=/ }$'\n'
    fi
  done
}

is_intact() { [[ $(grep -csxFf <(printf %s "${revisions_of[$1]}") "$state/steps/$1") == 2 ]]; }

input_of() {
  local arguments argument file
  eval "arguments=(${arguments_of[$1]})"
  printf '\n#slipway\n'
  for argument in "${arguments[@]}"; do
    file=$state/staged/${argument#staged=}
    if [[ $argument != staged=* ]]; then
      printf '%s\n' "${argument@Q}"
    else
      cat "$file" 2>/dev/null || fail "a file that was staged for $1 is missing. Run pulumi up again."
    fi
  done
}

secrets=()
eval "secrets=($(sed '1,/^#slipway$/d'))"
sort_arguments "$@" "${secrets[@]}"
enter "${own_arguments[@]}"

# Only Flannel is sure to make a new Node Ready. The file outlives a failed run, so that the next one too stops at this node.
cni=${setting[cni]:-}
if [[ $cni == flannel ]] || { [[ -n $cni ]] && node_is_ready &>/dev/null; }; then touch "$state/await-ready"; fi
for part in "${parts[@]}"; do
  if is_intact "$part"; then continue; fi
  input=$(input_of "$part") || exit
  printf '%s\n' "$input" | bash "$scripts/${script_of[$part]}" "step=$part" "cluster=${setting[cluster]}" "node=${setting[node]}" || exit
done
[[ -n $cni && -e $state/await-ready ]] || exit 0
wait_for 180 "its Node to be Ready" kubelet.service node_is_ready
rm -f "$state/await-ready"

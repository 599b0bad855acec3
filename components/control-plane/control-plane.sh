#!/bin/bash
# Runs the API server and, once that is ready, the controller manager and the scheduler.
source "${0%/*}/step.sh"
source "$scripts/static-pods.sh"

is_ready() {
  if [[ $1 == kube-apiserver ]]; then
    kube get --raw /readyz --request-timeout=3s
  else
    answers --insecure "https://127.0.0.1:${port[$1]}/healthz"
  fi
}

start() {
  if [[ ${setting[method]} == kubeadm ]]; then place_static_pod "$1"; else run_unit "$1.service"; fi
}

is_serving() { if [[ ${setting[method]} == kubeadm ]]; then static_pod_is_ready "$1"; else is_ready "$1"; fi; }

# await PROGRAM [COMMAND...]
await() {
  (($# > 1)) || set -- "$1" is_serving "$1"
  if [[ ${setting[method]} == kubeadm ]]; then wait_for 300 "$1" "" "${@:2}"; else wait_for 180 "$1" "$1.service" "${@:2}"; fi
}

all_are_ready() { is_ready kube-apiserver && is_ready kube-controller-manager && is_ready kube-scheduler; }

files_of() {
  local file=/etc/systemd/system/$1.service
  if [[ ${setting[method]} == kubeadm ]]; then file=$work/stage/manifests/$1.yaml; fi
  echo "$file"
  files_named_in "$file"
}

as_programs() { if [[ ${setting[method]} == kubeadm ]]; then echo "$*"; else echo "${*/%/.service}"; fi; }

# The API server keeps its new files, and those that it shares with the others, whatever becomes of them.
keep_api_server() {
  local files
  mapfile -t files < <({ files_of kube-controller-manager && files_of kube-scheduler; } | grep -vxFf <(files_of kube-apiserver))
  narrow_trial "$(as_programs kube-controller-manager kube-scheduler)" "${files[@]}"
  if [[ $served != *"\"kubernetes\":\"${setting[version]}\""* ]]; then
    way_on="The API server has served ${setting[version]}, so the version must stay. Correct the rest of the edit, and run pulumi up."
  fi
}

# A controller manager answers before it leads, and reads much of its configuration only then.
has_new_controllers() {
  is_on_trial && [[ -n ${setting[leader-elect]:-} ]] &&
    changed_files | grep -xFf <(files_of kube-controller-manager | sed "s|^$work/stage|/etc/kubernetes|") >/dev/null
}

controllers_lead() { is_serving kube-controller-manager && controllers_work; }

begin "$@"
declare -A port=([kube-apiserver]=${setting[port]} [kube-controller-manager]=10257 [kube-scheduler]=10259)
served=$(cat "$state/settled.json" 2>/dev/null) || true
begin_trial "$(as_programs kube-apiserver kube-controller-manager kube-scheduler)" is_ready kube-apiserver
install_downloads
make_directory "${setting[audit-log]%/*}"
own log "${setting[audit-log]}"
write_given_files
if [[ ${setting[method]} == kubeadm ]]; then make_manifests; fi

# From here on the cluster holds data that depends on these settings, even if this run fails.
keep settled.json "${setting[settled]}"

start kube-apiserver
await kube-apiserver
still_works=(all_are_ready)
keep_api_server
# Started any earlier, a controller manager can exit because its role does not exist yet.
for program in kube-controller-manager kube-scheduler; do start "$program"; done
for program in kube-controller-manager kube-scheduler; do await "$program"; done
if has_new_controllers; then await kube-controller-manager controllers_lead; fi
end_trial
if [[ ${setting[method]} == kubeadm ]]; then wait_for 90 "kubeadm to upload its configuration" "" upload_configuration; fi
finish

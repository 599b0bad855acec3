#!/bin/bash
# Runs the API server and, once that is ready, the controller manager and the scheduler.
source "${0%/*}/step.sh"
source "$scripts/static-pods.sh"
source "$scripts/dry-start.sh"
source "$scripts/oidc.sh"
declare wait_factor
declare -a on_trial first_served=()

is_ready() {
  if [[ $1 == kube-apiserver ]]; then
    # kubectl takes ten times the processor time that curl does, which a starting API server needs. So it is asked last.
    local checks
    checks=$(curl --silent --show-error --insecure --max-time 3 "https://127.0.0.1:${port[$1]}/readyz") || return
    if grep -F '[-]' <<<"$checks"; then return 1; fi
    kube get --raw /readyz --request-timeout=3s
  else
    answers --insecure "https://127.0.0.1:${port[$1]}/healthz"
  fi
}

start() {
  if [[ ${setting[method]} == kubeadm ]]; then place_static_pod "$1"; else run_unit "$1.service"; fi
}

is_serving() { if [[ ${setting[method]} == kubeadm ]]; then static_pod_is_ready "$1"; else is_ready "$1"; fi; }

# await PROGRAM [COMMAND...]. A program that served before this change gets a quarter of the time, since the cluster is without it meanwhile.
await() {
  (($# > 1)) || set -- "$1" is_serving "$1"
  local seconds=180 service=$1.service wait_factor=$wait_factor
  if [[ ${setting[method]} == kubeadm ]]; then seconds=300 service=; fi
  if is_on_trial; then seconds=$((seconds / 4)) wait_factor=$((wait_factor * 4)); fi
  wait_for "$seconds" "$1" "$service" "${@:2}"
}

all_are_ready() { is_ready kube-apiserver && is_ready kube-controller-manager && is_ready kube-scheduler; }

files_of() {
  local file=/etc/systemd/system/$1.service
  if [[ ${setting[method]} == kubeadm ]]; then file=$work/stage/manifests/$1.yaml; fi
  echo "$file"
  files_named_in "$file"
}

as_programs() { if [[ ${setting[method]} == kubeadm ]]; then echo "$*"; else echo "${*/%/.service}"; fi; }

# The API server has passed. If the controller manager or the scheduler is rolled back now, it keeps its new files.
keep_api_server() {
  local files
  mapfile -t files < <({ files_of kube-controller-manager && files_of kube-scheduler; } | grep -vxFf <(files_of kube-apiserver))
  narrow_trial "$(as_programs kube-controller-manager kube-scheduler)" "${files[@]}"
  if [[ $served != *"\"kubernetes\":\"${setting[version]}\""* ]]; then
    way_on="The API server has served ${setting[version]}, so the version must stay. Correct the rest of the edit, and run pulumi up."
  fi
}

has_new_files() {
  is_on_trial && changed_files | grep -xFf <(files_of "$1" | sed "s|^$work/stage|/etc/kubernetes|") >/dev/null
}

api_server_restarts() {
  ((${#on_trial[@]} > 0)) || return
  if [[ ${setting[method]} == kubeadm ]]; then is_new_static_pod kube-apiserver; else needs_start kube-apiserver.service; fi
}

# A scheduler or controller manager answers for a moment before it finds some faults, such as in its leader election.
keeps_serving() {
  local pid
  is_serving "$1" && pid=$(listener_of "$1") && [[ -n $pid ]] && ((SECONDS - ${first_served[$pid]:=$SECONDS} > 4))
}

controllers_lead() { is_serving kube-controller-manager && controllers_work; }

begin "$@"
declare -A port=([kube-apiserver]=${setting[port]} [kube-controller-manager]=10257 [kube-scheduler]=10259)
served=$(cat "$state/settled.json" 2>/dev/null) || true
begin_trial "$(as_programs kube-apiserver kube-controller-manager kube-scheduler)" is_ready kube-apiserver
loaded=
if issuer_changes; then check_issuer && loaded=$(reloads); fi
install_downloads
make_directory "${setting[audit-log]%/*}"
own log "${setting[audit-log]}"
write_given_files
if [[ ${setting[method]} == kubeadm ]]; then make_manifests; fi
if api_server_restarts; then
  dry_start_api_server
elif [[ -n $loaded ]]; then
  wait_for 90 "kube-apiserver to load its new issuer" "" has_reloaded_since "$loaded"
fi

# From here on the cluster holds data that depends on these settings, even if this run fails.
keep settled.json "${setting[immutable]}"

start kube-apiserver
await kube-apiserver
still_works=(all_are_ready)
keep_api_server
# Started any earlier, a controller manager can exit because its role does not exist yet.
for program in kube-controller-manager kube-scheduler; do start "$program"; done
for program in kube-controller-manager kube-scheduler; do
  if has_new_files "$program"; then await "$program" keeps_serving "$program"; else await "$program"; fi
done
# A controller manager answers before it leads, and reads much of its configuration only then.
if [[ -n ${setting[leader-elect]:-} ]] && has_new_files kube-controller-manager; then
  await kube-controller-manager controllers_lead
fi
end_trial
if [[ ${setting[method]} == kubeadm ]]; then wait_for 90 "kubeadm to upload its configuration" "" upload_configuration; fi
finish

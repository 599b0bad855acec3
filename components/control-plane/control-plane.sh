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

await() {
  if [[ ${setting[method]} == kubeadm ]]; then
    wait_for 300 "$1" "" static_pod_is_ready "$1"
  else
    wait_for 180 "$1" "$1.service" is_ready "$1"
  fi
}

begin "$@"
declare -A port=([kube-apiserver]=${setting[port]} [kube-controller-manager]=10257 [kube-scheduler]=10259)
install_downloads
make_directory "${setting[audit-log]%/*}"
own log "${setting[audit-log]}"
write_given_files
if [[ ${setting[method]} == kubeadm ]]; then make_manifests; fi

# From here on the cluster holds data that depends on these settings, even if this run fails.
keep settled.json "${setting[settled]}"

start kube-apiserver
await kube-apiserver
# Started any earlier, a controller manager can exit because its role does not exist yet.
for program in kube-controller-manager kube-scheduler; do start "$program"; done
for program in kube-controller-manager kube-scheduler; do await "$program"; done
if [[ ${setting[method]} == kubeadm ]]; then wait_for 90 "kubeadm to upload its configuration" "" upload_configuration; fi
finish

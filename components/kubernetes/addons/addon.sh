#!/bin/bash
# Applies one add-on, waits for its pods, and then deletes those of its objects that it no longer has.
source "${0%/*}/step.sh"
source "$scripts/prune.sh"
readiness='jsonpath={range .items[*]}{.metadata.name}{range .status.conditions[?(@.type=="Ready")]} {.status} {.message}{end}{"\n"}{end}'

patch_manifests() {
  local url
  mkdir "$work/upstream"
  for url in $(each manifest); do
    fetch "$url" -
    cp "$fetched" "$work/upstream/${url##*/}"
  done
  cp "$base.kustomization.yaml" "$work/upstream/kustomization.yaml"
  kubectl kustomize "$work/upstream" >"$work/patched.yaml"
  place 644 "$base.upstream.yaml" "$work/patched.yaml"
}

joiners_are_ready() {
  kube get nodes -o "$readiness" >"$work/nodes" &&
    awk -v joiners=" $(joiners) " 'index(joiners, " " $1 " ") && $2 != "True" { print; late = 1 } END { exit late }' "$work/nodes"
}

has_namespace() { kube get namespace "$namespace" || kube create namespace "$namespace"; }

works() {
  local kind namespace name
  while read -r kind namespace name _; do
    [[ $(kube get "$kind" "$name" --namespace "$namespace" -o 'jsonpath={.status.readyReplicas}{.status.numberReady}') == [1-9]* ]] || return
  done < <(each workload)
}

new_pods() { kube get pods --namespace "$namespace" --selector "slipway/revision=$revision" "$@"; }

# One pod of a Deployment is enough, since another may be on a node that is away. A DaemonSet needs those on Ready nodes.
pods_are_ready() {
  new_pods -o 'jsonpath={range .items[*]}{.spec.nodeName} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}' >"$work/pods" &&
    grep -q ' True' "$work/pods" || return
  [[ $kind == DaemonSet ]] || return 0
  kube get nodes -o "$readiness" >"$work/nodes" &&
    awk 'NR == FNR { is_up[$1] = $2 == "True"; next } is_up[$1] && $2 != "True" { exit 1 }' "$work/nodes" "$work/pods"
}

# A pod can turn Ready and then exit, as CoreDNS does when it finds a forwarding loop.
pods_stay_ready() { if is_on_trial || [[ $kind == DaemonSet ]]; then sleep 5 && pods_are_ready; fi; }

pods_serve() {
  if pods_are_ready && pods_stay_ready; then return; fi
  kube get events --namespace "$namespace" --field-selector type=Warning --sort-by .lastTimestamp | tail -n 8
  if new_pods -o wide | grep -E 'BackOff|ErrImage'; then
    new_pods -o name | head -n 1 | while read -r pod; do kube logs --namespace "$namespace" "$pod" --tail 5; done
    if is_on_trial; then give_up; fi
  fi
  return 1
}

begin "$@"
base=/etc/kubernetes/slipway/${setting[addon]}
files=()
[[ -z ${setting[manifest]:-} ]] || files+=("$base.upstream.yaml")
[[ -z ${content[$base.yaml]:-} ]] || files+=("$base.yaml")
if [[ -e ${files[-1]} ]]; then begin_trial "${files[*]}" works; fi
write_given_files
[[ -z ${setting[manifest]:-} ]] || patch_manifests

# No pod can start before a module has brought the network.
[[ ${setting[cni]} != none ]] || setting[workload]=
# Applied any earlier, all replicas would land on whichever node was Ready first.
[[ ${setting[cni]} == none || -z $(joiners) ]] || wait_for 600 "the new nodes to be Ready" "" joiners_are_ready
for namespace in $(each namespace); do wait_for 60 "the namespace $namespace" "" has_namespace; done
for file in "${files[@]}"; do keep_applied "$file"; done
while read -r kind namespace name revision; do
  wait_for 300 "the pods of $namespace/$name" "" pods_serve
done < <(each workload)
end_trial
wait_for 60 "the API to delete what ${setting[addon]} no longer has" "" prune "${files[@]}"
finish

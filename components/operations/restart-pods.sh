#!/bin/bash
# Most programs read the CA once. So each pod that mounts it is restarted while it is both the old and the new CA.
source "${0%/*}/step.sh"
controllers_at_once=10

is_published() {
  local lengths
  lengths=$(kube get configmaps --all-namespaces --field-selector metadata.name=kube-root-ca.crt \
    -o go-template='{{range .items}}{{len (index .data "ca.crt")}}{{"\n"}}{{end}}' | sort -u) || return
  [[ $lengths == "$(wc -c </etc/kubernetes/pki/ca.crt)" ]]
}

# Prints "CONTROLLER NAMESPACE NAME UID IS-READY MOUNTS-THE-CA" for each running pod. One with no controller is its own.
list_pods() {
  # shellcheck disable=SC2016 # These are the template's variables.
  kube get pods "$@" --request-timeout=2m --field-selector status.phase=Running -o go-template='{{range .items}}
    {{- $controller := .metadata.uid}}{{$ready := "False"}}{{$mounts := false}}
    {{- range .metadata.ownerReferences}}{{if .controller}}{{$controller = .uid}}{{end}}{{end}}
    {{- range .status.conditions}}{{if eq .type "Ready"}}{{$ready = .status}}{{end}}{{end}}
    {{- range .spec.volumes}}{{with .projected}}{{range .sources}}{{with .configMap}}
      {{- if eq .name "kube-root-ca.crt"}}{{$mounts = true}}{{end}}{{end}}{{end}}{{end}}{{end}}
    {{- if not .metadata.deletionTimestamp}}{{$controller}} {{.metadata.namespace}} {{.metadata.name}} {{.metadata.uid}} {{$ready}} {{$mounts}}{{"\n"}}{{end}}{{end}}'
}

is_evicted() {
  local present
  present=$(kube get pod --namespace "$namespace" "$name" --ignore-not-found -o 'jsonpath={.metadata.uid}') || return
  [[ $present == "$uid" ]] || return 0
  printf '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"%s"},"deleteOptions":{"preconditions":{"uid":"%s"}}}' "$name" "$uid" |
    kube create --raw "/api/v1/namespaces/$namespace/pods/$name/eviction" --filename -
  sleep 1
  return 1
}

count_ready() { list_pods --namespace "$namespace" | awk -v controller="$controller" '$1 == controller && $5 == "True"' | wc -l; }

is_replaced() { (($(count_ready) >= ready)); }

has_old_pods() {
  list_pods --namespace "$namespace" >"$work/now" || return 0
  grep "^$controller " "$pods" | cut -d ' ' -f 4 | grep -Ff - "$work/now" >/dev/null
}

# An eviction keeps to the disruption budgets, and the next waits for a new pod to be Ready.
restart_pods_of() {
  local controller=$1 namespace name uid ready pods=$work/pods
  work=$work/$controller
  mkdir "$work"
  while read -r _ namespace name uid _; do
    ready=$(count_ready)
    wait_for "${setting[seconds]}" "the pod $namespace/$name to be evicted, which a disruption budget may block" "" is_evicted
    [[ $controller != "$uid" ]] || continue
    (wait_for "${setting[seconds]}" "a new pod" "" is_replaced) &>/dev/null && continue
    # A controller with no running pod left may be a Job that has finished, and no successor will come.
    has_old_pods || return 0
    fail "no Ready pod has taken the place of $namespace/$name, so the other pods of its controller were left running."
  done < <(grep "^$controller " "$pods")
}

enter "$@"
wait_factor=1
wait_for 120 "the controller manager to publish both CAs" "" is_published
list_pods --all-namespaces | awk -v force="${setting[force]:-}" '$6 == "true" && (force || $1 != $4)' >"$work/pods"
started=()
while read -r controller; do
  while (($(jobs -r | wc -l) >= controllers_at_once)); do sleep 1; done
  restart_pods_of "$controller" </dev/null &
  started+=($!)
done < <(cut -d ' ' -f 1 "$work/pods" | sort -u)
for job in "${started[@]}"; do wait "$job" || failed=yes; done
[[ -z ${failed:-} ]] || fail "some pods were not restarted, so both CAs stay trusted. Mend that, and run pulumi up again."

#!/bin/bash
# Drains, uncordons or deletes a node, from a control plane. A cordon that somebody else set is left in place.
source "${0%/*}/step.sh"

field() { kube get node "$target" --ignore-not-found -o "jsonpath=$1"; }

look() { found=$(field '{.metadata.name}') && ready=$(field '{.status.conditions[?(@.type=="Ready")].status}'); }

serves() { look && [[ $ready == True ]] && kube get --raw "/api/v1/nodes/$target/proxy/healthz" --request-timeout=5s; }

# Kubernetes shows a node that has just died as Ready for another minute.
is_alive_or_dead() { serves || { look && [[ $ready != True ]]; }; }

# The annotation and the cordon are one write, so a run that is killed cannot leave a cordon that nobody will lift.
cordon() {
  [[ -n $(field '{.spec.unschedulable}') ]] ||
    kube patch node "$target" -p '{"metadata":{"annotations":{"slipway/cordoned":"true"}},"spec":{"unschedulable":true}}'
}

uncordon() {
  local annotation
  annotation=$(field '{.metadata.annotations.slipway/cordoned}') || return
  [[ -z $annotation ]] || kube patch node "$target" -p '{"metadata":{"annotations":{"slipway/cordoned":null}},"spec":{"unschedulable":null}}'
}

blocking_budgets() {
  local namespace name selector
  # shellcheck disable=SC2016 # These are the template's variables.
  kube get pdb --all-namespaces -o go-template='{{range .items}}{{if not .status.disruptionsAllowed}}{{.metadata.namespace}} {{.metadata.name}} {{with .spec.selector}}{{range $key, $value := .matchLabels}}{{$key}}={{$value}},{{end}}{{end}}{{"\n"}}{{end}}{{end}}' |
    while read -r namespace name selector; do
      if [[ -n $(kube get pods -n "$namespace" -l "${selector%,}" --field-selector "spec.nodeName=$target" -o name) ]]; then
        echo "$namespace/$name"
      fi
    done
}

drain() {
  local options=(--ignore-daemonsets --delete-emptydir-data "--timeout=${setting[timeout]}") budgets refusal
  wait_for 180 "the kubelet of $target to answer, or its node to be NotReady" "" is_alive_or_dead
  # Without a controller manager no EndpointSlice is updated, and Services would go on sending to evicted pods.
  wait_for 120 "a controller manager to lead" "" controllers_work
  # A dead node's kubelet never confirms that its pods have ended, so kubectl must not wait for that.
  [[ $ready == True ]] || options+=(--disable-eviction --skip-wait-for-delete-timeout=1)
  if [[ $ready != True || -n ${setting[force]:-} ]]; then options+=(--force); fi
  wait_for 60 "the API to cordon $target" "" cordon
  kube drain "$target" "${options[@]}" --request-timeout=0 &>"$work/said" && return
  wait_for 60 "the API to uncordon $target" "" uncordon
  # With --force, kubectl warns of such pods in nearly the same words, and then they are not why the drain failed.
  if refusal=$(grep -m 1 'cannot delete Pods that declare no controller' "$work/said"); then
    fail "$target was not drained, and is uncordoned again. Delete its pods that have no controller, or set slipway:upgrade.deleteUnmanagedPods: true. $refusal"
  fi
  budgets=$(blocking_budgets | xargs)
  [[ -z $budgets ]] ||
    fail "the disruption budget $budgets blocks the drain of $target, which is uncordoned again. Make room in it, and try again."
  fail "$target was not drained in ${setting[timeout]}, and is uncordoned again. Raise slipway:upgrade.drainTimeout, or see why: $(tail -n 3 "$work/said")"
}

volumes_are_detached() {
  local nodes
  nodes=$(kube get volumeattachments -o 'jsonpath={.items[*].spec.nodeName}') && [[ " $nodes " != *" $target "* ]]
}

enter "$@"
target=${setting[target]}
wait_for 120 "the API" "" look
case ${setting[action]} in
  drain) drain ;;
  uncordon)
    wait_for 300 "$target to be Ready" "" serves
    wait_for 60 "the API to uncordon $target" "" uncordon
    ;;
  delete)
    [[ -n $found ]] || exit 0
    drain
    [[ $ready != True ]] || wait_for 300 "the volumes of $target to be detached" "" volumes_are_detached
    wait_for 60 "the API to delete $target" "" kube delete node "$target" --ignore-not-found
    ;;
esac

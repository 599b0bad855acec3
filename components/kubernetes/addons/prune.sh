#!/bin/bash
# Deletes an add-on's objects. Its label alone does not prove one to be its own, since a user's copy of it has that too.
declare work
declare -A setting

# The kinds that any add-on has or has had, beside its custom ones.
built_in_kinds=apiservices,validatingwebhookconfigurations,validatingadmissionpolicybindings,validatingadmissionpolicies
built_in_kinds+=,ingressclasses.networking.k8s.io,storageclasses.storage.k8s.io,poddisruptionbudgets.policy
built_in_kinds+=,runtimeclasses.node.k8s.io,endpointslices.discovery.k8s.io
built_in_kinds+=,services,daemonsets.apps,deployments.apps,configmaps,secrets
built_in_kinds+=,rolebindings,roles,clusterrolebindings,clusterroles,serviceaccounts,customresourcedefinitions,namespaces

# Of the custom kinds that a setting names, prints those that the cluster has.
served() {
  local names
  mapfile -t names < <(each "$1")
  ((${#names[@]} == 0)) || kube get customresourcedefinitions "${names[@]}" --ignore-not-found -o name | sed 's|.*/||'
}

# Prints "UID API-VERSION KIND NAME [NAMESPACE]" for each.
own_objects() {
  local kinds
  kinds=$(served custom-kind | tr '\n' ,) || return
  # shellcheck disable=SC2016 # These are the template's variables.
  kube get "$kinds$built_in_kinds" --all-namespaces --selector "slipway/addon=${setting[addon]}" -o go-template='
    {{- range $object := .items}}{{range .metadata.managedFields}}{{if eq .manager "slipway"}}{{with $object.metadata}}
      {{- .uid}} {{$object.apiVersion}} {{$object.kind}} {{.name}} {{or .namespace ""}}{{"\n"}}
    {{- end}}{{end}}{{end}}{{end}}'
}

# delete_listed FILE OPTION...
delete_listed() {
  [[ -s $1 ]] || return 0
  awk '{ printf "{\"apiVersion\":\"%s\",\"kind\":\"%s\",\"metadata\":{\"name\":\"%s\",\"namespace\":\"%s\"}}\n", $2, $3, $4, $5 }' "$1" |
    kube delete --filename - --ignore-not-found "${@:2}"
}

# Kubernetes itself puts the others there, or removes them with their owners.
others_in() {
  local kinds
  kinds=$(kube api-resources --namespaced --verbs=list,delete -o name | grep -vE '^(events|endpoints)(\.|$)' | paste -sd ,) || return
  kube get "$kinds" --namespace "$1" -o go-template='{{range .items}}{{if not .metadata.ownerReferences}}{{.kind}}/{{.metadata.name}}{{"\n"}}{{end}}{{end}}' |
    sed '\|^ServiceAccount/default$|d; \|^ConfigMap/kube-root-ca.crt$|d'
}

# A CRD or a namespace would take the users' objects with it, so it stays unless it is seen to be empty.
delete_if_empty() {
  local held
  if [[ $1 == Namespace ]]; then held=$(others_in "$2") || held=unknown; else held=$(kube get "$2" --all-namespaces -o name) || held=unknown; fi
  [[ -z $held ]] || return 0
  kube delete "$1" "$2" --ignore-not-found --wait=false
}

# prune FILE...: keeps the objects in these files.
prune() {
  local file wanted='' kind name
  for file; do wanted+=" $(kube get --filename "$file" -o 'jsonpath={.items[*].metadata.uid}{.metadata.uid}')" || return; done
  own_objects | awk -v wanted="$wanted " '!index(wanted, " " $1 " ")' >"$work/unwanted" || return
  awk '$3 != "Namespace" && $3 != "CustomResourceDefinition"' "$work/unwanted" >"$work/plain"
  awk '$3 == "Deployment" || $3 == "DaemonSet"' "$work/unwanted" >"$work/workloads"
  # The pods go while they still have their rights. One on a dead node never does, and must not hold its owner back.
  delete_listed "$work/workloads" --cascade=foreground --timeout=60s --request-timeout=0 || true
  delete_listed "$work/plain" --cascade=background --wait=false || return
  if (($# == 0)); then
    for kind in $(served generated-kind); do kube delete "$kind" --all --all-namespaces || return; done
  fi
  while read -r _ _ kind name; do
    if [[ $kind == Namespace || $kind == CustomResourceDefinition ]]; then delete_if_empty "$kind" "$name" || return; fi
  done <"$work/unwanted"
}

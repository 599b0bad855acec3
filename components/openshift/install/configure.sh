#!/bin/bash
# Sets up logins, the routers' certificate and the registry's storage. What the user has set beside them stays.
source "${0%/*}/step.sh"

ask() { oc --kubeconfig /etc/slipway/kubeconfig --cache-dir="$work/cache" --request-timeout=30s "$@"; }

# edit FILTER OBJECT...: jq's filter has the setting that is named in `given`. The write fails if the object has changed since the read.
edit() {
  ask get "${@:2}" --output json >"$work/before" || return
  jq --arg given "${setting[$given]:-}" "$1" "$work/before" >"$work/after" || return
  [[ $(jq -S . "$work/before") == "$(jq -S . "$work/after")" ]] || ask replace --filename "$work/after"
}

apply_objects() { each object | ask apply --server-side --force-conflicts --field-manager=slipway --filename -; }

# The API comes and goes while operators roll out, and they write to the same objects.
patiently() { wait_for 60 "the API to take $1" "" "${@:2}"; }

# shellcheck disable=SC2016 # The variables are jq's.
configure() {
  local namespace object class=${setting[storage-class]:-}
  if [[ -n $class ]]; then
    ask get storageclass "$class" &>"$work/said" ||
      fail "the registry cannot use the StorageClass $class ($(<"$work/said")). Make it, or correct slipway:openshift.imageRegistry."
  fi
  keep configured ""
  [[ -z ${setting[object]:-} ]] || patiently "the secrets and volumes" apply_objects

  # A provider of the same name gives way, since a user's identity is known by that name.
  given=providers patiently "the identity providers" edit '($given | fromjson) as $own
    | [.spec.identityProviders[]?
      | select((.htpasswd.fileData.name // .openID.clientSecret.name // "") | startswith("slipway-") | not)
      | select(.name as $name | all($own[]; .name != $name))] as $theirs
    | .spec.identityProviders = $theirs + $own' oauths.config.openshift.io/cluster
  given=certificate patiently "the routers' certificate" edit 'if $given != "" then .spec.defaultCertificate = {name: $given}
    elif .spec.defaultCertificate.name // "" | startswith("slipway-") then del(.spec.defaultCertificate) else . end' \
    --namespace openshift-ingress-operator ingresscontrollers.operator.openshift.io/default
  if [[ -n ${setting[registry]:-} ]]; then
    given=registry patiently "the registry's storage" edit '.spec += ($given | fromjson)' configs.imageregistry.operator.openshift.io/cluster
  fi

  while read -r namespace object; do
    patiently "the deletion of $object" ask delete --ignore-not-found --namespace "$namespace" "$object"
  done < <(each unwanted)
}

begin "$@"
if [[ ${setting[wanted]} == true || -e $state/configured ]]; then configure; fi
finish

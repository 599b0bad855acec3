#!/bin/bash
# Takes the units, keys and data of lost roles, or the files of a removed add-on, off a host that stays.
source "${0%/*}/step.sh"
# shellcheck source=core/steps/removal.sh
source "$scripts/removal.sh"
enter "$@"

facts=()
for part in $(each part); do
  case $part in
    etcd)
      has_left_etcd || fail "it is still a member of etcd, so its data stays. Run pulumi up again."
      facts+=(etcd-peers installed/etcd)
      ;;
    node)
      has_left_kubernetes "${setting[node]}" || fail "it is still a node, so its kubelet stays. Run pulumi up again."
      facts+=(installed/kubernetes installed/containerd await-ready)
      ;;
    control-plane) facts+=(settled.json rotation parked) ;;
  esac
done
going=()
for name in $(each removed-step); do [[ ! -e $state/owned/$name ]] || going+=("$state/owned/$name"); done
(cd "$state" && rm -rf "${facts[@]}")
remove_going
rm -f "${going[@]}"

#!/bin/bash
# Applies upstream's manifest with the stack's settings patched in.
source "${0%/*}/step.sh"
begin "$@"
fetch "${setting[manifest]}" -
mkdir "$work/calico"
cp "$fetched" "$work/calico/upstream.yaml"
echo "${setting[kustomization]}" >"$work/calico/kustomization.yaml"
kubectl kustomize "$work/calico" >"$work/calico.yaml"
place 644 /etc/kubernetes/slipway/calico.yaml "$work/calico.yaml"
keep_applied /etc/kubernetes/slipway/calico.yaml
finish

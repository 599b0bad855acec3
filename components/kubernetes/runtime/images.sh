#!/bin/bash
# Keeps the kubelet from collecting the images that were loaded, since nothing could pull them again.
source "${0%/*}/step.sh"
images() { ctr --namespace k8s.io images "$@"; }

begin "$@"
for name in $(images list --quiet 'labels.slipway==loaded'); do
  each image | cut -d' ' -f1 | grep -xF "$name" >/dev/null || images label "$name" slipway= io.cri-containerd.pinned= >/dev/null
done
while read -r name digest; do
  images label "$name" slipway=loaded io.cri-containerd.pinned=pinned >/dev/null
  record image "$name" "$digest"
done < <(each image)
finish

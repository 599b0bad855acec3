#!/bin/bash
# Stands in for the etcd operator's script: the same two files, with a real snapshot. It fails where the file "busy" is.
set -euo pipefail
[[ ! -e busy ]] || { echo "The etcd operator is progressing." && exit 1; }
stamp=$(date +%F_%H%M%S)
echo "$NODE_NAME" >pod.yaml
tar --create --gzip --remove-files --file "$1/static_kuberesources_$stamp.tar.gz" pod.yaml
"$ETCDCTL" --endpoints 127.0.0.1:2379 snapshot save "$1/snapshot_$stamp.db"

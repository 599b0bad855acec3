#!/bin/bash
# The label that keeps kubeadm's DaemonSet of kube-proxy off a node whose own unit runs it.
declare -A setting

# label_node JSON-VALUE: a kubelet may label its own Node.
label_node() {
  local login=/var/lib/kubelet/pki/kubelet-client-current.pem
  answers --cacert <(cat /etc/kubernetes/pki/ca.crt) --cert <(cat "$login") --key <(cat "$login") --request PATCH \
    --header 'Content-Type: application/merge-patch+json' --data "{\"metadata\":{\"labels\":{\"slipway/kube-proxy\":$1}}}" \
    "$(sed -n 's/^ *server: //p' /etc/kubernetes/kubelet.conf)/api/v1/nodes/${setting[node]}"
}

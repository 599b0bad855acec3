#!/bin/bash
# What the API says of this host's Node. A worker has no kubectl, so curl asks with the kubelet's certificate.
declare -A setting

# Prints the Node on one line. AppArmor 5 keeps curl out of these folders, so it gets pipes.
own_node() {
  local login=/var/lib/kubelet/pki/kubelet-client-current.pem
  if [[ ! -e $login ]]; then
    echo "Not joined: its kubelet has no certificate yet. Check that this host reaches the API." >&2
    return 1
  fi
  curl --silent --show-error --fail --max-time 5 --cacert <(cat /etc/kubernetes/pki/ca.crt) \
    --cert <(cat "$login") --key <(cat "$login") "$(node_endpoint)/api/v1/nodes/${setting[node]}?pretty=false"
}

node_has_address() { [[ $(own_node) == *'"type":"InternalIP"'* ]]; }

# A Node stays Ready for most of a minute after its kubelet has gone, so only a report of the running kubelet counts.
node_is_ready() {
  local node condition='"type":"Ready","status":"([A-Za-z]+)","lastHeartbeatTime":"([^"]+)"[^}]*'
  node=$(own_node) && [[ $node =~ $condition ]] || return
  echo "${BASH_REMATCH[0]}"
  [[ ${BASH_REMATCH[1]} == True ]] && (($(date -d "${BASH_REMATCH[2]}" +%s) >= $(started_at kubelet.service)))
}

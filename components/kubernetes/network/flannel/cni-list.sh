#!/bin/bash
# Writes the CNI list for the range and MTU that flanneld has just been given.
set -euo pipefail
list=/etc/cni/net.d/10-flannel.conflist
lease() { sed -n "s/^FLANNEL_$1=//p" /run/flannel/subnet.env; }

# Flannel gives the range's first host, and host-local wants the range itself.
IFS=./ read -r a b c d length <<<"$(lease SUBNET)"
cat >"$list.new" <<EOF
{
  "cniVersion": "1.0.0",
  "name": "flannel",
  "plugins": [
    {
      "type": "bridge",
      "bridge": "cni0",
      "mtu": $(lease MTU),
      "isDefaultGateway": true,
      "hairpinMode": true,
      "ipam": { "type": "host-local", "ranges": [[{ "subnet": "$a.$b.$c.$((d - 1))/$length" }]] }
    },
    { "type": "portmap", "capabilities": { "portMappings": true } }
  ]
}
EOF
mv "$list.new" "$list"

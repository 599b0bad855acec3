#!/bin/bash
# A kubelet that ran before there was an API has backed off for up to half a minute. A restart makes it ask at once.
source "${0%/*}/step.sh"
begin "$@"
[[ -e /var/lib/kubelet/pki/kubelet-client-current.pem ]] || systemctl restart kubelet.service
finish

#!/bin/bash
# Prints the kubeconfig as the finished install has left it, with the routers' CA in it.
source "${0%/*}/step.sh"
begin "$@"
result=$(jq -cn --rawfile kubeconfig "$state/waiting/auth/kubeconfig" '{$kubeconfig}')
finish
echo "@slipway result $result"

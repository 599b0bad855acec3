#!/bin/bash
# Waits until every member serves, which the members' own steps cannot do without waiting for each other.
source "${0%/*}/step.sh"
begin "$@"
pki=/etc/etcd/pki
for url in $(each member); do
  wait_for 120 "the etcd member at $url" etcd.service \
    answers --cacert $pki/ca.crt --cert $pki/member.crt --key $pki/member.key "$url/health"
done
finish

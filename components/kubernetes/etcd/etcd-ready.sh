#!/bin/bash
# Waits until every member serves, which the members' own steps cannot do without waiting for each other.
source "${0%/*}/step.sh"
begin "$@"
serves() { as_etcd_member answers --cacert <(cat /etc/etcd/pki/ca.crt) "$1/health"; }
for url in $(each member); do
  wait_for 120 "the etcd member at $url" etcd.service serves "$url"
done
finish

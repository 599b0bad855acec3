#!/bin/bash
# Gives etcdctl this member's certificate. It refuses a flag whose variable is set too, so a login of the user's own wins.
[[ -n ${ETCDCTL_CACERT:-}${ETCDCTL_CERT:-}${ETCDCTL_KEY:-} ]] ||
  set -- --cacert /etc/etcd/pki/ca.crt --cert /etc/etcd/pki/member.crt --key /etc/etcd/pki/member.key "$@"
exec /usr/local/bin/etcdctl "$@"

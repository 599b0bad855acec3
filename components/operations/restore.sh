#!/bin/bash
# The parts of a restore that run on one host. `slipway restore` calls each on all hosts before it calls the next.
source "${0%/*}/step.sh"
# shellcheck source=components/kubernetes/etcd/members.sh
source "$scripts/members.sh"
enter "$@"
data=${setting[data]:-}
uploaded=$(cache_path own/snapshot.db)

case ${setting[action]} in
  unpack)
    install -d -m 700 "$data"
    unpack_snapshot "$uploaded" "$data" "${setting[node]}" "${setting[address]}" "${setting[members]}" "${setting[time]}" 2>"$work/said" ||
      fail "cannot unpack the snapshot, and nothing was stopped: $(tail -n 3 "$work/said")"
    rm "$uploaded"
    ;;
  seed) mv "$uploaded" "$state/seed.db" ;;
  stop) systemctl stop etcd.service ;;
  switch)
    # A check for a missed restore that has read the old cluster's ID would set the restored data aside.
    systemctl stop slipway-after-restore.{timer,service} 2>/dev/null || true
    adopt_restored "$data"
    systemctl start --no-block etcd.service
    [[ ! -e /etc/systemd/system/slipway-after-restore.timer ]] || systemctl start slipway-after-restore.timer
    ;;
  await)
    wait_for 300 "etcd to be healthy" etcd.service is_healthy 127.0.0.1
    # etcd's alarms are part of a snapshot, and an old NOSPACE would keep the restored cluster read-only.
    wait_for 60 "etcd to drop its alarms" etcd.service etcd_at 127.0.0.1 alarm disarm
    ;;
  resume)
    if [[ -e /etc/kubernetes/kubeadm.yaml ]]; then
      for manifest in "$state"/parked/*; do mv -n "$manifest" /etc/kubernetes/manifests; done
    else
      systemctl start kube-{apiserver,controller-manager,scheduler}.service
    fi
    wait_for 300 "the API server" "" kube get --raw /readyz
    ;;
  refresh)
    for unit in kubelet kube-proxy flanneld; do
      [[ ! -e /etc/systemd/system/$unit.service ]] || systemctl restart --no-block "$unit.service"
    done
    ;;
  dns)
    # CoreDNS's watches back off while the API is away, and it would go on answering for the cluster as it was.
    [[ -n $(kube get deployment coredns -n kube-system --ignore-not-found -o 'jsonpath={.status.readyReplicas}') ]] || exit 0
    kube rollout restart deployment/coredns -n kube-system
    # CoreDNS's nodes may be away, which must not fail a restore that has worked.
    kube rollout status deployment/coredns -n kube-system --timeout=120s --request-timeout=0 || true
    ;;
esac

#!/bin/bash
# go-back.sh NODE: undoes a takeover that did not end, by the steps' lists. It stops no workload, deletes no data, and can be run again.
source "${0%/*}/step.sh"
source "$scripts/proxy-label.sh"
set +eE
setting[node]=$1 trial=$state/trials/take-over
parts=(etcd endpoint kubelet control-plane kube-proxy runtime take-over)
listed() { (cd "$state/owned" && sed -n "s/^$1 //p" "${parts[@]}" 2>/dev/null) | sort -u; }

# A step that is still running ends first, and its own rollback must not follow this one.
for part in "${parts[@]::6}"; do flock "/run/slipway-$part.lock" rm -rf "$state/trials/$part"; done

shared=()
for unit in $(listed unit); do
  if [[ $unit =~ ^(containerd|kubelet)\. || -e $state/replaced/etc/systemd/system/$unit ]]; then shared+=("$unit"); else undo unit "$unit"; fi
done
if [[ " ${shared[*]} " == *" etcd.service "* ]]; then systemctl stop etcd.service; fi
if [[ -e $trial/etcd-data ]]; then
  rm -f "$(<"$trial/etcd-data")/member/slipway-identity"
  chown -R "$(<"$trial/etcd-owner")" "$(<"$trial/etcd-data")"
fi
for path in $(listed file | grep -v /manifests/); do undo file "$path"; done
for path in $(listed file | grep /manifests/); do
  remove_static_pod "$path"
  undo file "$path"
done
systemctl daemon-reload
for unit in "${shared[@]}"; do systemctl reenable --quiet "$unit" && systemctl restart --no-block "$unit"; done
if [[ -e /etc/kubernetes/kubelet.conf ]]; then
  for _ in {1..60}; do if label_node null 2>/dev/null; then break; else sleep 2; fi; done
fi

files=$(listed file)
(cd "$state" && rm -f "${parts[@]/#/owned/}" "${parts[@]/#/steps/}" installed/* settled.json etcd-peers taking-over)
for path in $files; do rm -f "$state/replaced$path"; done

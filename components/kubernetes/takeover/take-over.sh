#!/bin/bash
# Takes one host over from kubeadm, by running its steps in turn. Unless all of them end well, go-back.sh puts kubeadm's files back.
source "${0%/*}/step.sh"
source "$scripts/own-node.sh"
# shellcheck source=components/kubernetes/etcd/members.sh
source "$scripts/members.sh"
source "$scripts/proxy-label.sh"
manifests=/etc/kubernetes/manifests
# While one of these is there, the inspection takes the host for kubeadm's.
signs=(/var/lib/kubelet/kubeadm-flags.env /etc/etcd.env)

has_part() { each part | grep -xF "$1" >/dev/null; }

run_part() {
  has_part "$1" || return 0
  printf %s "${setting[input-$1]}" | bash -c "${setting[run-$1]}" || exit
}

fail_trial() {
  is_on_trial || return 0
  roll_back
  echo "slipway: ${setting[node]}: its takeover failed, and it has kubeadm's files again. Mend the cause above, and run pulumi up." >&2
}

is_closed() { [[ -z $(ss -Hltn "sport = :$1") ]]; }

# The file is kept among those that Slipway has replaced.
stop_static_pod() {
  [[ -e $manifests/$1.yaml ]] || return 0
  own_file "$manifests/$1.yaml"
  rm "$manifests/$1.yaml"
}

# kubespray's etcd is a unit whose settings are variables. kubeadm's is a pod, with its certificates in one place.
old_etcdctl() {
  local ETCD_PEER_TRUSTED_CA_FILE=/etc/kubernetes/pki/etcd/ca.crt ETCD_PEER_CERT_FILE=/etc/kubernetes/pki/etcd/peer.crt ETCD_PEER_KEY_FILE=/etc/kubernetes/pki/etcd/peer.key
  local name value etcdctl=("$work"/unpacked/*/etcdctl)
  while IFS='=' read -r name value; do local "$name=$value"; done < <(grep -sE '^ETCD_PEER_(TRUSTED_CA|CERT|KEY)_FILE=' /etc/etcd.env || true)
  "${etcdctl[0]}" --cacert "$ETCD_PEER_TRUSTED_CA_FILE" --cert "$ETCD_PEER_CERT_FILE" --key "$ETCD_PEER_KEY_FILE" \
    --endpoints "https://${setting[address]}:2379" "$@"
}

save_etcd() {
  local url sums members snapshot
  read -r url sums _ <<<"${setting[download]//\{arch\}/$(architecture)}"
  fetch "$url" "$sums"
  unpack_fetched
  wait_for 60 "every member of etcd to be healthy" "" old_etcdctl endpoint health --cluster
  members=$(old_etcdctl member list | awk -F ', ' '{ print $4 }' | sort | xargs)
  [[ $members == "$(each member | sort | xargs)" ]] || fail "etcd's members are at $members, and the stack file has others. Run slipway import again."
  install -d -m 700 "${setting[directory]}"
  snapshot=${setting[directory]}/before-takeover-$(date -u +%Y%m%dT%H%M%SZ).db
  old_etcdctl snapshot save "$snapshot" &>"$work/said" || fail "cannot take a snapshot, so nothing was changed: $(tail -n 1 "$work/said")"
}

take_etcd() {
  stat -c %u:%g "${setting[data]}" >"$trial/etcd-owner"
  echo "${setting[data]}" >"$trial/etcd-data"
  if [[ -e $manifests/etcd.yaml ]]; then
    stop_static_pod etcd
    wait_for 120 "kubeadm's etcd to stop" "" is_closed 2380
  fi
  run_part etcd
  wait_for 120 "etcd to be healthy" etcd.service is_healthy "${setting[address]}"
}

# With this the DaemonSet's pods leave the nodes that have the label, and the others are not replaced.
make_way_for_units() {
  local apart='{"matchExpressions":[{"key":"slipway/kube-proxy","operator":"DoesNotExist"}]}'
  local pods='{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":['$apart']}}}}'
  kube patch daemonset kube-proxy --namespace kube-system --type merge \
    --patch '{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null},"template":{"spec":'"$pods"'}}}'
}

take_kube_proxy() {
  if has_part control-plane; then wait_for 60 "the API to change kube-proxy's DaemonSet" "" make_way_for_units; fi
  wait_for 60 "the API to label its Node" "" label_node '"unit"'
  wait_for 180 "kube-proxy's pod to stop" "" is_closed 10256
  run_part kube-proxy
}

# On cgroup v1, systemd at times moves a new sandbox out of its devices cgroup. runc then finds no process in it,
# and containerd 2 takes such a sandbox of containerd 1's for a leak, which restarts its pod.
return_sandboxes_to_their_cgroups() {
  local scope devices pid
  for scope in /sys/fs/cgroup/systemd/kubepods.slice/{,*/}*/cri-containerd-*.scope; do
    devices=${scope/systemd/devices}
    if grep -qs . "$devices/cgroup.procs"; then continue; fi
    # A container may end meanwhile.
    (mkdir -p "$devices" && for pid in $(<"$scope/cgroup.procs"); do echo "$pid" >"$devices/cgroup.procs"; done) 2>/dev/null || true
  done
}

# From here on the wipe treats the host like any other, and would bring none of kubeadm's files back.
keep_takeover() {
  local path archive=${setting[directory]}/kubeadm-files.tar.gz
  local unused=("${signs[@]}" /etc/kubernetes/pki/{,etcd/,front-proxy-}ca.key /etc/kubernetes/pki/etcd/{server,peer,healthcheck-client}.{crt,key})
  install -d -m 700 "${setting[directory]}"
  for path in "${unused[@]}"; do if [[ -e $path ]]; then own_file "$path"; fi; done
  (umask 077 && tar --create --gzip --file "$archive" --directory "$state/replaced" .)
  sync
  end_trial
  for path in $(each tree); do echo "tree $path" >>"$state/owned/runtime"; done
  if has_part etcd; then echo "tree ${setting[data]}" >>"$state/owned/etcd"; fi
  : >"$state/owned/$step"
  rm -rf "$state"/replaced/{etc/{kubernetes,etcd.env,systemd},var,usr}
  rm -f "${unused[@]:2}" "${signs[@]}"
}

begin "$@"
if [[ ! -e ${signs[0]} && ! -e ${signs[1]} ]]; then finish && exit; fi
if has_part etcd; then save_etcd; fi

begin_trial takeover true
open_trial
touch "$state/taking-over"
printf 'bash %q %q\n' "$scripts/go-back.sh" "${setting[node]}" >"$trial/undo"
# An API server whose member is away would keep its clients waiting, while one that is gone sends them to the others.
for program in kube-{apiserver,controller-manager,scheduler}; do stop_static_pod "$program"; done
if has_part control-plane; then wait_for 120 "kubeadm's API server to stop" "" is_closed "${setting[port]}"; fi
if has_part etcd; then take_etcd; fi
if has_part kubelet; then
  place 755 /usr/local/lib/slipway/kernel.sh "$scripts/kernel.sh"
  for part in endpoint kubelet control-plane; do run_part "$part"; done
  if has_part kube-proxy; then take_kube_proxy; fi
  return_sandboxes_to_their_cgroups
  # containerd goes last, since an older one could not take back the containers that this one has started.
  run_part runtime
  wait_for 180 "its Node to be Ready" kubelet.service node_is_ready
fi
keep_takeover
: >"$work/record"
finish

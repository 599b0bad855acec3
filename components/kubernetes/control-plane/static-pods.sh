#!/bin/bash
# The kubeadm method. Only phases that can be run any number of times are used, so there is no half-done init or join.
declare work
declare -A port content setting
declare -A digest=()

# kubeadm sees a copy of /etc/kubernetes, so that the kubelet never reads a half-written manifest.
staged_kubeadm() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --mount sh -c 'mount --bind "$0" /etc/kubernetes && exec kubeadm "$@" --config /etc/kubernetes/kubeadm.yaml' \
    "$work/stage" init phase "$@"
}

# A pod is stopped before its successor's image is pulled, so a missing image would be an outage.
pull_images() {
  local image
  systemctl start containerd.service kubelet.service
  sed -n 's/^ *image: //p' "$work"/stage/manifests/* >"$work/images"
  while read -r image; do
    [[ -n $(ctr --namespace k8s.io images list --quiet "name==$image") ]] ||
      timeout 900 kubeadm config images pull --config /etc/kubernetes/kubeadm.yaml &>"$work/said" ||
      fail "cannot pull $image. Give the host a way to it under slipway:containerd.registries. $(tail -n 5 "$work/said")"
  done <"$work/images"
}

stamp_digest() {
  local name=${1##*/}
  name=${name%.yaml}
  digest[$name]=$(files_named_in "$1" | sed "\|^${setting[reloaded]:-}$|d" | xargs cat "$1" | sha256sum | cut -c -16)
  sed -i "s/@digest@/${digest[$name]}/" "$1"
}

make_manifests() {
  local path
  # kubeadm gets only the wanted patches, since one that was dropped from the stack is on disk until the step ends.
  for path in "${!content[@]}"; do
    [[ $path != /etc/kubernetes/kubeadm.yaml && $path != /etc/kubernetes/patches/* ]] || install -D "$path" "$work/stage/${path#/etc/kubernetes/}"
  done
  staged_kubeadm control-plane all >"$work/said" 2>&1 || fail "kubeadm cannot write the manifests: $(<"$work/said")"
  for path in "$work"/stage/manifests/*.yaml; do stamp_digest "$path"; done
  pull_images
}

# Each start of a container has a log of its own.
logs_of() { find /var/log/pods -path "/var/log/pods/kube-system_$1-*/$1/*" -name '*.log' 2>/dev/null || true; }

is_new_static_pod() { ! cmp -s {"$work/stage",/etc/kubernetes}"/manifests/$1.yaml"; }

place_static_pod() {
  logs_of "$1" >"$work/$1.logs"
  touch "$work/$1.starts"
  place 600 "/etc/kubernetes/manifests/$1.yaml" "$work/stage/manifests/$1.yaml"
}

has_digest() { grep -qszxF "SLIPWAY_DIGEST=${digest[$1]}" "${@:2}"; }

listener_of() { ss -Hltnp "sport = :${port[$1]}" | sed -nE '1s/.*pid=([0-9]+).*/\1/p'; }

# The old pod answers for a while after its manifest has changed, so this asks who holds the port.
static_pod_is_ready() {
  local pid logs log
  pid=$(listener_of "$1")
  watch_process "$pid"
  has_digest "$1" "/proc/$pid/environ" && is_ready "$1" && return
  mapfile -t logs < <(logs_of "$1" | grep -vxFf "$work/$1.logs" | sort -V)
  for log in "${logs[@]}"; do echo "$log" >>"$work/$1.starts"; done
  # The first start has ended, if any has. Each line begins with three fields of the runtime's own.
  if [[ -n ${logs[0]:-} ]]; then tail -n 3000 "${logs[0]}" | cut -d ' ' -f 4- | telling_lines; fi
  (($(sort -u "$work/$1.starts" | wc -l) < 5)) || give_up
  # The kubelet's back-off grows with each crash, so a change to a pod that worked is rolled back at the first.
  if is_on_trial && [[ -s ${logs[0]:-} ]] && { ((${#logs[@]} > 1)) || ! has_digest "$1" /proc/[0-9]*/environ; }; then give_up; fi
  echo "If that says nothing, see journalctl -u kubelet."
  return 1
}

upload_configuration() {
  cp -p /etc/kubernetes/super-admin.conf "$work/upload.conf"
  staged_kubeadm upload-config kubeadm --kubeconfig "$work/upload.conf" || return
  kube get configmap kubelet-config -n kube-system ||
    kube create configmap kubelet-config -n kube-system --from-file=kubelet=/var/lib/kubelet/instance-config.yaml
}

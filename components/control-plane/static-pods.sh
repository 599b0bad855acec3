#!/bin/bash
# The kubeadm method. Only phases that can be run any number of times are used, so there is no half-done init or join.
declare work
declare -A port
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

make_manifests() {
  mkdir "$work/stage"
  cp -r /etc/kubernetes/{kubeadm.yaml,patches} "$work/stage"
  staged_kubeadm control-plane all >"$work/said" 2>&1 || fail "kubeadm cannot write the manifests: $(<"$work/said")"
  pull_images
}

place_static_pod() {
  local manifest=$work/stage/manifests/$1.yaml
  digest[$1]=$(files_named_in "$manifest" | xargs cat "$manifest" | sha256sum | cut -c -16)
  sed -i "s/@digest@/${digest[$1]}/" "$manifest"
  place 600 "/etc/kubernetes/manifests/$1.yaml" "$manifest"
}

# The old pod answers for a while after its manifest has changed, so this asks who holds the port.
static_pod_is_ready() {
  local pid pod log
  pid=$(ss -Hltnp "sport = :${port[$1]}" | sed -nE '1s/.*pid=([0-9]+).*/\1/p')
  watch_process "$pid"
  grep -qszxF "SLIPWAY_DIGEST=${digest[$1]}" "/proc/$pid/environ" && is_ready "$1" && return
  while read -r pod; do
    for log in "$pod/$1"/*.log; do tail -n 8 "$log" | cut -c -400; done
    # A log is named for the restarts before it, and a pod that has crashed four times will not come round.
    [[ ! -e $pod/$1/4.log ]] || give_up
  done < <(find /var/log/pods -maxdepth 1 -name "kube-system_$1-*" -newer "/etc/kubernetes/manifests/$1.yaml" -newer "$work/stage")
  echo "If that says nothing, see journalctl -u kubelet."
  return 1
}

upload_configuration() {
  cp -p /etc/kubernetes/super-admin.conf "$work/upload.conf"
  staged_kubeadm upload-config kubeadm --kubeconfig "$work/upload.conf" || return
  kube get configmap kubelet-config -n kube-system ||
    kube create configmap kubelet-config -n kube-system --from-file=kubelet=/var/lib/kubelet/instance-config.yaml
}

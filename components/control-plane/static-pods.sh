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

make_manifests() {
  mkdir "$work/stage"
  cp -r /etc/kubernetes/{kubeadm.yaml,patches} "$work/stage"
  staged_kubeadm control-plane all >"$work/said" 2>&1 || fail "kubeadm cannot write the manifests: $(<"$work/said")"
}

place_static_pod() {
  local manifest=$work/stage/manifests/$1.yaml
  digest[$1]=$(files_named_in "$manifest" | xargs cat "$manifest" | sha256sum | cut -c -16)
  sed -i "s/@digest@/${digest[$1]}/" "$manifest"
  place 600 "/etc/kubernetes/manifests/$1.yaml" "$manifest"
}

# The old pod answers for a while after its manifest has changed, so this asks who holds the port.
static_pod_is_ready() {
  local pid log
  pid=$(ss -Hltnp "sport = :${port[$1]}" | sed -nE '1s/.*pid=([0-9]+).*/\1/p')
  grep -qszxF "SLIPWAY_DIGEST=${digest[$1]}" "/proc/$pid/environ" && is_ready "$1" && return
  for log in /var/log/pods/kube-system_"$1"-*/"$1"/*.log; do tail -n 8 "$log" | cut -c -400; done
  return 1
}

upload_configuration() {
  cp -p /etc/kubernetes/super-admin.conf "$work/upload.conf"
  staged_kubeadm upload-config kubeadm --kubeconfig "$work/upload.conf"
}

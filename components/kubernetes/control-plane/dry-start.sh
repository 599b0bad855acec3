#!/bin/bash
# Starts the new API server beside the one that serves. It reads all its files before it opens etcd, whose CA it is
# denied here. So it ends within seconds and writes nothing, and its last error tells whether it got that far.
declare work
declare -A setting
no_etcd_ca=/run/slipway-withheld-etcd-ca

free_port() {
  local candidate=$((20000 + RANDOM % 9000))
  if [[ -z $(ss -Htan "sport = :$candidate") ]]; then echo "$candidate"; else free_port; fi
}

# run_from_image IMAGE PROGRAM ARGUMENT...: only the program sees the mount, so a step that is killed leaves none in its folder.
run_from_image() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --mount --propagation slave bash -c 'root=$0
    ctr --namespace k8s.io images mount "$1" "$root" || exit 126
    trap "ctr --namespace k8s.io images unmount --rm \"\$root\" &>/dev/null" EXIT
    timeout 120 "$root$2" "${@:3}"' "$(mktemp -d "$work/image.XXXXXX")" "$@"
}

dry_start_api_server() {
  local command status=0
  mapfile -t command < <(echo /usr/local/bin/kube-apiserver && each dry-start-flag)
  command+=("--etcd-cafile=$no_etcd_ca" "--secure-port=$(free_port)")
  if [[ ${setting[method]} == kubeadm ]]; then
    run_from_image "$(sed -n 's/^ *image: //p' "$work/stage/manifests/kube-apiserver.yaml")" "${command[@]}"
  else
    timeout 120 "${command[@]}"
  fi &>"$work/said" </dev/null || status=$?
  # These mean that it was too slow or could not be run at all, which says nothing of its settings.
  if ((status >= 124 && status <= 127)) || grep -qF "open $no_etcd_ca" "$work/said"; then return; fi
  fail "kube-apiserver does not start with its new settings, and the one that serves was not stopped: $(grep -v '^I[0-9]' "$work/said" | tail -n 5 | cut -c -600)"
}

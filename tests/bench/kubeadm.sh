#!/bin/bash
# One stage of the peer's install on one host. It checks no checksum and records nothing.
# No privileged pod can start in the lab, so kube-proxy and Flannel run under systemd, as they do for Slipway.
set -euo pipefail
declare address first mirror version etcd pause containerd runc plugins flannel programs cni_list
export KUBECONFIG=/etc/kubernetes/admin.conf
token=abcdef.0123456789abcdef key=$(printf '%064d' 1)

get() { curl --silent --show-error --fail --location "$@"; }

prepare() {
  local apt=(-qq -o Dir::Etc::SourceList=/run/lab.list -o Dir::Etc::SourceParts=-) program
  echo "deb [trusted=yes] $mirror/packages ./" >/run/lab.list
  apt-get "${apt[@]}" update
  DEBIAN_FRONTEND=noninteractive apt-get "${apt[@]}" install -y --no-install-recommends curl ca-certificates iproute2 iptables haproxy >/dev/null
  mkdir -p /opt/cni/bin /etc/cni/net.d /etc/containerd/certs.d/registry.k8s.io
  cd /usr/local/bin
  get "$containerd" | tar -xzC /usr/local
  get "$plugins" | tar -xzC /opt/cni/bin
  get "$runc" -o runc "$flannel" -o flanneld
  for program in kubeadm kubelet kube-proxy "$@"; do get "$programs/$program" -o "$program"; done
  chmod +x ./*
  echo "[host.\"$mirror\"]" >/etc/containerd/certs.d/registry.k8s.io/hosts.toml
  cat >/etc/containerd/config.toml <<EOF
version = 3
[plugins."io.containerd.cri.v1.images"]
pinned_images.sandbox = "registry.k8s.io/pause:$pause"
registry.config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true
disable_apparmor = true
containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } }
EOF
  cat >/etc/systemd/system/kubelet.service <<'EOF'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
  --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
EOF
  echo 1 >/proc/sys/net/ipv4/ip_forward
  systemd-run --quiet --unit containerd -p Type=notify -p Delegate=yes /usr/local/bin/containerd
}

# Prints the administrator's kubeconfig.
init() {
  cat >/root/kubeadm.yaml <<EOF
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{ token: $token }]
certificateKey: "$key"
localAPIEndpoint: { advertiseAddress: $address }
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v$version
controlPlaneEndpoint: $first:6443
encryptionAlgorithm: ECDSA-P256
networking: { podSubnet: 10.244.0.0/16 }
etcd: { local: { imageTag: $etcd } }
proxy: { disabled: true }
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
EOF
  kubeadm init --config /root/kubeadm.yaml --upload-certs --ignore-preflight-errors=all >&2
  base64 -w0 "$KUBECONFIG"
}

join() {
  local options=(--token "$token" --discovery-token-unsafe-skip-ca-verification --ignore-preflight-errors=all)
  [[ $1 == worker ]] || options+=(--control-plane --certificate-key "$key" --apiserver-advertise-address "$address")
  kubeadm join "$first:6443" "${options[@]}"
}

network() {
  base64 -d <<<"$1" >/root/login
  echo '{ "Network": "10.244.0.0/16", "Backend": { "Type": "vxlan" } }' >/root/flannel.json
  systemd-run --quiet --unit kube-proxy -p Restart=always /usr/local/bin/kube-proxy --kubeconfig /root/login \
    --cluster-cidr 10.244.0.0/16 --conntrack-max-per-core=0
  systemd-run --quiet --unit flanneld -p Restart=always -p RestartSec=1 -p StartLimitIntervalSec=0 -E "NODE_NAME=$HOSTNAME" /usr/local/bin/flanneld \
    --kube-subnet-mgr --kubeconfig-file /root/login --net-config-path /root/flannel.json --ip-masq --iface "$address"
  timeout 120 sh -c 'until [ -s /run/flannel/subnet.env ]; do sleep 0.2; done'
  base64 -d <<<"$cni_list" | bash
}

finish() {
  kubectl wait --for=condition=Ready nodes --all --timeout=180s
  kubectl wait --namespace kube-system --for=jsonpath='{.status.readyReplicas}' deployment/coredns --timeout=180s
}

"$@" </dev/null

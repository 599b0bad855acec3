#!/bin/bash
# One stage of a cluster that is built by hand, as kubeadm's manual has it. The kubelet's files are those of its Debian package.
set -euo pipefail
declare address endpoint mirror version etcd pause plugins programs
token=abcdef.0123456789abcdef key=$(printf '%064d' 1)

get() { curl --silent --show-error --fail --location "$@"; }

put() { install -D -m "${2:-644}" /dev/stdin "$1"; }

prepare() {
  local program
  mkdir -p /opt/cni/bin
  get "$plugins" | tar -xzC /opt/cni/bin
  for program in kubeadm kubelet kubectl; do get "$programs/$program" | put "/usr/bin/$program" 755; done
  put /etc/containerd/certs.d/registry.k8s.io/hosts.toml <<<"[host.\"$mirror\"]"
  containerd config default | sed -E -e 's/(SystemdCgroup|restrict_oom_score_adj|disable_apparmor) = false/\1 = true/' \
    -e "s|sandbox_image = .*|sandbox_image = \"registry.k8s.io/pause:$pause\"|" -e 's|config_path = ""|config_path = "/etc/containerd/certs.d"|' |
    put /etc/containerd/config.toml
  put /usr/lib/systemd/system/kubelet.service <<'END'
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
StartLimitInterval=0
RestartSec=10
[Install]
WantedBy=multi-user.target
END
  put /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
END
  echo 1 >/proc/sys/net/ipv4/ip_forward
  systemctl enable --quiet kubelet containerd
  systemctl restart containerd
}

encrypt() {
  put /etc/kubernetes/enc/enc.yaml 600 <<END
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - aescbc: { keys: [{ name: key1, secret: $1 }] }
      - identity: {}
END
}

balance() {
  local server
  {
    printf 'defaults\n mode tcp\n timeout connect 1s\n timeout client 1h\n timeout server 1h\n retries 3\n option redispatch 1\n'
    printf 'listen api\n bind :6443\n option httpchk GET /readyz\n'
    for server; do echo " server $server $server:6443 check check-ssl verify none inter 1s fall 1 rise 1"; done
  } >/etc/haproxy/haproxy.cfg
  systemctl restart haproxy
}

# No privileged pod can start in the lab, so kube-proxy is told to leave the kernel's settings alone.
init() {
  put /root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{ token: $token }]
certificateKey: "$key"
localAPIEndpoint: { advertiseAddress: $address }
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v$version
controlPlaneEndpoint: $endpoint:6443
networking: { podSubnet: 10.244.0.0/16 }
etcd: { local: { imageTag: $etcd-0 } }
dns: { imageTag: v1.12.1 }
apiServer:
  extraArgs:
    - { name: encryption-provider-config, value: /etc/kubernetes/enc/enc.yaml }
    - { name: default-not-ready-toleration-seconds, value: "123" }
  extraVolumes: [{ name: enc, hostPath: /etc/kubernetes/enc, mountPath: /etc/kubernetes/enc, readOnly: true }]
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
maxPods: 99
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: { maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s }
iptables: { localhostNodePorts: false }
END
  kubeadm init --config /root/kubeadm.yaml --upload-certs --ignore-preflight-errors=all >&2
  cat /etc/kubernetes/admin.conf
}

join() {
  local options=(--token "$token" --discovery-token-unsafe-skip-ca-verification --ignore-preflight-errors=all)
  [[ $1 == worker ]] || options+=(--control-plane --certificate-key "$key" --apiserver-advertise-address "$address")
  kubeadm join "$endpoint:6443" "${options[@]}"
}

"$@" </dev/null

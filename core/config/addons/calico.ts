import { isNode, type Cluster, type Text } from "../cluster";
import type { Manifest } from "../manifest";
import type { Addon } from "./addon";

const SUMS: Text = { "3.31.7": "324475bc90d0fc6b432092b91a011190fdaed47823fcc936762ea58507c6a5a3" };

function patches({ kubernetes: { podSubnet, calico, kubeProxy } }: Cluster): Manifest[] {
  const env = {
    CALICO_IPV4POOL_CIDR: podSubnet,
    IP_AUTODETECTION_METHOD: calico.interface ? `interface=${calico.interface}` : "kubernetes-internal-ip",
    ...(kubeProxy.mode === "nftables" && { FELIX_NFTABLESMODE: "Enabled" }),
  };
  const container = {
    name: "calico-node",
    // The kubelet would expand $(NAME) in a value.
    env: Object.entries(env).map(([name, value]) => ({ name, value: value.replaceAll("$", "$$$$") })),
  };
  const mtu = String(calico.mtu ?? 0);
  return [
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "calico-config", namespace: "kube-system" },
      data: { veth_mtu: mtu },
    },
    {
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata: { name: "calico-node", namespace: "kube-system" },
      // The pods read the ConfigMap only when they start.
      spec: { template: { metadata: { annotations: { "slipway/mtu": mtu } }, spec: { containers: [container] } } },
    },
  ];
}

export const calico: Addon = {
  name: "calico",
  step: "calico",
  title: "Calico",
  key: "kubernetes.calico",
  isOn: ({ kubernetes }) => kubernetes.cni === "calico",
  version: "calico",
  manifests: (version) => [
    {
      url: `https://raw.githubusercontent.com/projectcalico/calico/v${version}/manifests/calico-vxlan.yaml`,
      sha256: SUMS[version],
    },
  ],
  patches,
  listeners: (_, host) => (isNode(host) ? [{ program: "calico-node", port: 4789, protocol: "udp", open: true }] : []),
  proof: "policy_is_enforced",
};

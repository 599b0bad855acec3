import type { Cluster } from "../../../../core/config";
import type { Versions } from "../../../../core/config/versions";
import { artifactsOf, pinsOf } from "../../../../core/supply/artifacts";
import { toYaml } from "../../../../core/steps/objects";
import type { StepSpec } from "../../../../core/steps/spec";

function patches({ kubernetes: { podSubnet, calico, kubeProxy } }: Cluster): object[] {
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

export function calicoStep(cluster: Cluster, versions: Versions): StepSpec {
  const manifest = artifactsOf(versions).calico;
  const kustomization = {
    resources: ["upstream.yaml"],
    patches: patches(cluster).map((patch) => ({ patch: toYaml(patch) })),
  };
  return {
    name: "calico",
    settings: {
      mirror: cluster.downloads.mirror,
      manifest: manifest.url,
      pin: pinsOf(cluster, manifest),
      kustomization: toYaml(kustomization),
    },
  };
}

import type { Host } from "../../../../core/config";
import type { Plan } from "../../../../core/plan";
import { FLANNEL_USER } from "../../../pki/leaves";
import { artifactsOf, downloadSettings } from "../../../../core/supply/artifacts";
import { binding, clusterRole } from "../../../../core/config/rbac";
import { objectsFile } from "../../../../core/steps/objects";
import { installedScript } from "../../../../core/steps/scripts";
import type { StepSpec } from "../../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../../core/steps/systemd";

export const KUBECONFIG = "/etc/kubernetes/flannel.conf";
const NETWORK = "/etc/kubernetes/flannel.json";

export function accessStep(): StepSpec {
  const role = clusterRole(FLANNEL_USER, [
    { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"] },
    { apiGroups: [""], resources: ["nodes/status"], verbs: ["patch"] },
  ]);
  const objects = [role, binding(FLANNEL_USER, FLANNEL_USER, { kind: "User", name: FLANNEL_USER })];
  return { name: "flannel-access", script: "objects", files: [objectsFile("flannel", objects)] };
}

export function flannelStep({ cluster, versions }: Plan, host: Host): StepSpec {
  const { podSubnet, flannel, kubeProxy } = cluster.kubernetes;
  const network = {
    Network: podSubnet,
    EnableNFTables: kubeProxy.mode === "nftables",
    // Flannel takes VXLAN's 50 bytes off this for the pods.
    Backend: { Type: flannel.backend, ...(flannel.mtu && { MTU: flannel.mtu + 50 }) },
  };
  const flags = {
    "kube-subnet-mgr": "true",
    "kubeconfig-file": KUBECONFIG,
    "net-config-path": NETWORK,
    "ip-masq": "true",
    iface: host.address,
    "public-ip": host.address,
  };
  return {
    name: "flannel",
    settings: downloadSettings(cluster, [artifactsOf(versions).flannel]),
    written: () => [installedScript("cni-list.sh")],
    files: [
      { path: NETWORK, content: `${JSON.stringify(network)}\n` },
      // udev would give the device a new MAC address after Flannel has published the first.
      {
        path: "/etc/systemd/network/10-slipway-flannel.link",
        content: "[Match]\nOriginalName=flannel*\n\n[Link]\nMACAddressPolicy=none\n",
      },
      serviceFile({
        name: "flanneld",
        description: "Flannel",
        command: ["/usr/local/bin/flanneld", ...flagsOf(flags)],
        unit: ["After=slipway-kernel.service slipway-haproxy.service"],
        service: [
          "Type=notify",
          `Environment=NODE_NAME=${host.name}`,
          "ExecStartPost=/bin/bash /usr/local/lib/slipway/cni-list.sh",
        ],
      }),
    ],
  };
}

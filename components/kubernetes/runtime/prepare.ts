import { isNode, withRole, type Cluster, type Host } from "../../../core/config";
import { listenersOf } from "../../../core/config/ports";
import type { Plan } from "../../../core/plan";
import { downloadSettings } from "../../../core/supply/artifacts";
import { downloads, needs } from "../../../core/supply/host-needs";
import type { Payload, StepSpec } from "../../../core/steps/spec";
import { flagsOf } from "../../../core/steps/systemd";
import { vmStepSettings } from "../../machines/proxmox/vm-settings";

function firewall(cluster: Cluster, host: Host): Payload["settings"] {
  const { nodePortRange, podSubnet, serviceSubnet, endpoint } = cluster.kubernetes;
  const open = listenersOf(cluster, host).filter((listener) => listener.open);
  const nodePorts = isNode(host)
    ? ["tcp", "udp"].map((protocol) => `${nodePortRange.replace("-", ":")}/${protocol}`)
    : [];
  const sharesAddress = endpoint.virtualIp !== undefined && host.roles.includes("control-plane");
  return {
    port: [...open.map(({ port, protocol }) => `${port}/${protocol}`), ...nodePorts],
    trusted: isNode(host) ? [podSubnet, serviceSubnet] : [],
    "vrrp-peer": sharesAddress ? withRole(cluster, "control-plane").map((peer) => peer.address) : [],
  };
}

export function prepareStep(plan: Plan, host: Host): StepSpec {
  const { cluster } = plan;
  const { method, apiServer, controllerManager, scheduler } = cluster.kubernetes;
  return {
    name: "prepare",
    thisRun: Object.entries(plan.publishedSums ?? {}).map((pair) => pair.join("=")),
    settings: {
      address: host.address,
      packages: cluster.downloads.packages,
      "packages-key": cluster.downloads.packagesKey,
      need: needs(cluster, host),
      ...firewall(cluster, host),
      ...vmStepSettings(cluster, host),
      ...downloadSettings(
        cluster,
        downloads(plan, host).map((artifact) => ({ ...artifact, programs: {} })),
      ),
      "flag-of-kubelet": flagsOf(host.kubeletArgs),
      ...(method === "binary" &&
        host.roles.includes("control-plane") && {
          "flag-of-kube-apiserver": flagsOf(apiServer.extraArgs),
          "flag-of-kube-controller-manager": flagsOf(controllerManager.extraArgs),
          "flag-of-kube-scheduler": flagsOf(scheduler.extraArgs),
        }),
    },
  };
}

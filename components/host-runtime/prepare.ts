import { isNode, withRole, type Cluster, type Host } from "../../core/config";
import { listenersOf } from "../../core/config/ports";
import type { Plan } from "../../core/plan";
import { artifactsOf, downloadSettings, kubernetesPrograms, programArtifact, type Artifact } from "../steps/artifacts";
import type { Payload, StepSpec } from "../steps/spec";
import { flagsOf } from "../steps/systemd";

export function needs(cluster: Cluster, host: Host): string[] {
  const { kubeProxy, endpoint } = cluster.kubernetes;
  const node = isNode(host);
  const controlPlane = host.roles.includes("control-plane");
  const table: [boolean, string][] = [
    [true, "curl curl curl"],
    [true, "/etc/ssl/certs ca-certificates ca-certificates"],
    [true, "tar tar tar"],
    [true, "cmp diffutils diffutils"],
    [true, "ip iproute2 iproute"],
    [node, "iptables iptables iptables-nft"],
    [node && kubeProxy.mode === "nftables", "nft nftables nftables"],
    [node && kubeProxy.mode === "ipvs", "ipset ipset ipset"],
    [node && endpoint.address === undefined, "haproxy haproxy haproxy"],
    [controlPlane, "openssl openssl openssl"],
    [controlPlane && endpoint.virtualIp !== undefined, "keepalived keepalived keepalived"],
  ];
  return table.filter(([applies]) => applies).map(([, need]) => need);
}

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

export function downloads({ cluster, versions }: Pick<Plan, "cluster" | "versions">, host: Host): Artifact[] {
  const { etcd, containerd, runc, cniPlugins, flannel } = artifactsOf(versions);
  return [
    ...(host.roles.includes("etcd") ? [etcd] : []),
    ...(isNode(host) ? [containerd, runc, cniPlugins] : []),
    ...(isNode(host) && cluster.kubernetes.cni === "flannel" ? [flannel] : []),
    ...kubernetesPrograms(cluster, host).map((program) => programArtifact(cluster, program)),
  ];
}

export function prepareStep(plan: Plan, host: Host): StepSpec {
  const { cluster } = plan;
  const { method, apiServer, controllerManager, scheduler } = cluster.kubernetes;
  return {
    name: "prepare",
    note: Object.entries(plan.publishedSums ?? {})
      .map((pair) => pair.join("="))
      .join(","),
    settings: {
      address: host.address,
      packages: cluster.downloads.packages,
      "packages-key": cluster.downloads.packagesKey,
      need: needs(cluster, host),
      ...firewall(cluster, host),
      ...downloadSettings(
        cluster,
        downloads(plan, host).map((artifact) => ({ ...artifact, programs: {} })),
      ),
      ...(method === "binary" &&
        host.roles.includes("control-plane") && {
          "flag-of-kube-apiserver": flagsOf(apiServer.extraArgs),
          "flag-of-kube-controller-manager": flagsOf(controllerManager.extraArgs),
          "flag-of-kube-scheduler": flagsOf(scheduler.extraArgs),
        }),
    },
  };
}

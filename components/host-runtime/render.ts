import { isNode, withRole, type Cluster, type Host } from "../../core/config";
import { listenersOf } from "../../core/config/ports";
import type { Plan } from "../../core/plan";
import { artifactsOf, downloadSettings } from "../steps/artifacts";
import type { HostFile, Payload, StepSpec } from "../steps/spec";
import { serviceFile } from "../steps/systemd";
import { containerdFiles, containerdRoot } from "./containerd";

function needs(cluster: Cluster, host: Host): string[] {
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

export function kernelCommand({ kubernetes: { cni, kubeProxy } }: Cluster, host: Host): string[] {
  return [
    ...["/bin/bash", "/usr/local/lib/slipway/kernel.sh", "overlay"],
    ...(cni === "flannel" ? ["br_netfilter"] : []),
    ...(kubeProxy.mode === "ipvs" ? ["ip_vs"] : []),
    ...(host.kubeletConfig.failSwapOn === false ? [] : ["swap"]),
  ];
}

function kernelFiles(cluster: Cluster, host: Host): HostFile[] {
  return [
    serviceFile({
      name: "slipway-kernel",
      description: "Kernel settings for Kubernetes",
      command: kernelCommand(cluster, host),
      unit: ["After=swap.target systemd-sysctl.service"],
      service: ["Type=oneshot", "RemainAfterExit=yes"],
    }),
    // Sorts after a hardened image's own files, so that reloading them does not cut the pods off.
    { path: "/etc/sysctl.d/zz-slipway.conf", content: "net.ipv4.ip_forward = 1\n" },
  ];
}

const POD_TREES = [
  "/etc/kubernetes",
  "/var/lib/kubelet",
  "/usr/libexec/kubernetes",
  "/run/containerd",
  "/run/nri",
  "/opt/containerd",
  "/etc/cni/net.d",
  "/var/lib/cni",
  "/var/log/pods",
  "/var/log/containers",
];
const CALICO_TREES = ["/run/calico", "/var/lib/calico", "/var/log/calico"];

export function runtimeStep({ cluster, versions }: Plan, host: Host): StepSpec {
  const everyHost = {
    address: host.address,
    packages: cluster.downloads.packages,
    need: needs(cluster, host),
    ...firewall(cluster, host),
  };
  if (!isNode(host)) return { name: "runtime", settings: everyHost };
  const { cni, podSubnet } = cluster.kubernetes;
  const { containerd, runc, cniPlugins } = artifactsOf(versions);
  return {
    name: "runtime",
    settings: {
      ...everyHost,
      "pod-subnet": podSubnet,
      tree: [containerdRoot(host), ...POD_TREES, ...(cni === "calico" ? CALICO_TREES : [])],
      ...downloadSettings(cluster, [containerd, runc, cniPlugins]),
      ...(cni !== "flannel" && {
        download: downloadSettings(cluster, [containerd, runc])?.download,
        seed: `${cniPlugins.url} ${cniPlugins.sums}`,
      }),
    },
    files: [...kernelFiles(cluster, host), ...containerdFiles(cluster, host, versions)],
  };
}

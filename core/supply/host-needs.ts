/** The OS packages and the downloads that one host of a Kubernetes cluster needs. */
import { isNode, type Cluster, type Host } from "../config";
import { switchedOn } from "../config/addons";
import type { Plan } from "../plan";
import { artifactsOf, crictlOf, kubernetesPrograms, programArtifact, type Artifact } from "./artifacts";

/** Each is a command or path that proves the package to be there, and then its name for apt and for dnf. */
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
    [controlPlane || (host.roles.includes("etcd") && cluster.etcd.backup?.s3 !== undefined), "openssl openssl openssl"],
    [controlPlane && endpoint.virtualIp !== undefined, "keepalived keepalived keepalived"],
    [host.vm?.guestAgent === true, "qemu-ga qemu-guest-agent qemu-guest-agent"],
  ];
  const ofAddons = node ? switchedOn(cluster).flatMap(({ packages = [] }) => packages) : [];
  return [...new Set([...table.filter(([applies]) => applies).map(([, need]) => need), ...ofAddons])];
}

export function downloads({ cluster, versions }: Pick<Plan, "cluster" | "versions">, host: Host): Artifact[] {
  const { etcd, containerd, runc, cniPlugins, flannel } = artifactsOf(versions);
  return [
    ...(host.roles.includes("etcd") ? [etcd] : []),
    ...(isNode(host) ? [containerd, runc, cniPlugins, ...crictlOf(versions)] : []),
    ...(isNode(host) && cluster.kubernetes.cni === "flannel" ? [flannel] : []),
    ...kubernetesPrograms(cluster, host).map((program) => programArtifact(cluster, program)),
  ];
}

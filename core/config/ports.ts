import { isNode, type Cluster, type Host } from "./cluster";
import { NODE_PROXY_PORT, apiServerPort, endpointPort } from "./endpoint";

export interface Listener {
  readonly program: string;
  readonly port: number;
  readonly protocol: "tcp" | "udp";
  /** Whether other hosts connect to it, so that a firewall must let them. */
  readonly open: boolean;
}

/** Every port that Slipway's programs listen on, on this host. */
export function listenersOf(cluster: Cluster, host: Pick<Host, "roles">): Listener[] {
  const { endpoint, cni, flannel, kubeProxy } = cluster.kubernetes;
  const node = isNode(host);
  const controlPlane = host.roles.includes("control-plane");
  const etcd = host.roles.includes("etcd");
  const table: [boolean, string, number, boolean, Listener["protocol"]?][] = [
    [etcd, "etcd", 2379, true],
    [etcd, "etcd", 2380, true],
    [controlPlane, "kube-apiserver", apiServerPort(cluster), true],
    [controlPlane, "kube-controller-manager", 10257, false],
    [controlPlane, "kube-scheduler", 10259, false],
    [controlPlane && endpoint.virtualIp !== undefined, "haproxy", endpointPort(cluster), true],
    [node && endpoint.address === undefined, "haproxy", NODE_PROXY_PORT, false],
    [node, "kubelet", 10248, false],
    [node, "kubelet", 10250, true],
    [node && kubeProxy.mode !== "none", "kube-proxy", 10249, false],
    [node && kubeProxy.mode !== "none", "kube-proxy", 10256, true],
    [node && cni === "flannel" && flannel.backend === "vxlan", "flanneld", 8472, true, "udp"],
    [node && cni === "calico", "calico-node", 4789, true, "udp"],
  ];
  return table
    .filter(([applies]) => applies)
    .map(([, program, port, open, protocol = "tcp"]) => ({ program, port, protocol, open }));
}

import { switchedOn } from "./addons";
import type { Listener } from "./addons/addon";
import { isNode, type Cluster, type Host } from "./cluster";
import { NODE_PROXY_PORT, apiServerPort, endpointPort } from "./endpoint";
import type { OpenShiftCluster } from "./openshift-settings";

export const WEB_PORT = 8080;

export type { Listener };

type Row = [applies: boolean, program: string, port: number, open: boolean, protocol?: Listener["protocol"]];

function applying(table: readonly Row[]): Listener[] {
  return table
    .filter(([applies]) => applies)
    .map(([, program, port, open, protocol = "tcp"]) => ({ program, port, protocol, open }));
}

/** Every port that Slipway's programs listen on, on this host. */
export function listenersOf(cluster: Cluster, host: Pick<Host, "roles">): Listener[] {
  const { endpoint, cni, flannel, kubeProxy } = cluster.kubernetes;
  const node = isNode(host);
  const controlPlane = host.roles.includes("control-plane");
  const etcd = host.roles.includes("etcd");
  const own = applying([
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
  ]);
  const ofAddons = switchedOn(cluster).flatMap(({ listeners }) => listeners?.(cluster, host) ?? []);
  const isOpened = ({ program, port }: Listener): boolean =>
    ofAddons.some((each) => each.program === program && each.port === port);
  return [...own.filter((each) => !isOpened(each)), ...ofAddons];
}

export function bastionListeners({ openshift: { bastion, boot, balancer } }: OpenShiftCluster): Listener[] {
  return applying([
    ...[6443, 22623, 80, 443].map((port): Row => [balancer === undefined, "haproxy", port, true]),
    [true, "httpd", WEB_PORT, true],
    [bastion.dns, "dnsmasq", 53, true],
    [bastion.dns, "dnsmasq", 53, true, "udp"],
    [bastion.dhcp && boot === "network", "dnsmasq", 67, true, "udp"],
    [boot === "network", "dnsmasq", 69, true, "udp"],
  ]);
}

/** The connections between hosts that `status` tries. A firewall that drops one leaves every program running and every Node Ready. */
import { nodesOf, withRole, type Cluster, type Host } from "../config";
import { contains } from "../config/addresses";
import { apiServerPort } from "../config/endpoint";
import { factsOf, type Inspections } from "./facts";
import type { Finding } from "./finding";

export interface Probe {
  readonly from: string;
  readonly to: string;
  /** As ADDRESS:PORT. */
  readonly target: string;
  /** The port that a firewall would have to open. */
  readonly port: string;
  readonly effect: string;
}

const [KUBELET_PORT, VXLAN] = [10250, "8472/udp"];

export function probesOf(cluster: Cluster, inspections: Inspections): Probe[] {
  const seen = (hosts: readonly Host[]): Host[] => hosts.filter(({ name }) => factsOf(inspections, name));
  const listens = ({ name }: Host, port: number): boolean =>
    factsOf(inspections, name)?.sockets.some((socket) => socket.protocol === "tcp" && socket.port === port) ?? false;
  const between = (sources: readonly Host[], targets: readonly Host[], port: number, effect: string): Probe[] =>
    seen(sources).flatMap((from) =>
      targets
        .filter((to) => to !== from && listens(to, port))
        .map((to) => ({ from: from.name, to: to.name, target: `${to.address}:${port}`, port: `${port}/tcp`, effect })),
    );
  const [controlPlanes, members, nodes] = [
    withRole(cluster, "control-plane"),
    withRole(cluster, "etcd"),
    nodesOf(cluster),
  ];
  const { cni, flannel, podSubnet } = cluster.kubernetes;
  const toKubelets = between(
    seen(controlPlanes).slice(0, 1),
    nodes,
    KUBELET_PORT,
    "logs, exec and metrics of its pods fail",
  );
  // The same kubelet, at the address of its VXLAN device, answers only if the pods' traffic gets through.
  const overVxlan = (cni === "flannel" && flannel.backend === "vxlan" ? toKubelets : []).flatMap((probe) => {
    const address = factsOf(inspections, probe.to)?.addresses.find((each) => contains(podSubnet, each));
    const effect = "pods cannot reach those on other nodes";
    return address === undefined ? [] : { ...probe, target: `${address}:${KUBELET_PORT}`, port: VXLAN, effect };
  });
  const cutOff = nodes.filter(({ name }) => !factsOf(inspections, name)?.reachesApi);
  return [
    ...between(members, members, 2380, "etcd's members cannot talk"),
    ...between(controlPlanes, members, 2379, "that API server cannot use this member"),
    ...between(cutOff, controlPlanes, apiServerPort(cluster), "that node cannot use this API server"),
    ...toKubelets,
    ...overVxlan,
  ];
}

/** @param outcomeOf Gives "silent" or "refused" for a probe that failed. */
export function blockedPorts(probes: readonly Probe[], outcomeOf: (probe: Probe) => string | undefined): Finding[] {
  const failed = probes.filter((probe) =>
    probe.port === VXLAN ? outcomeOf(probe) === "silent" : outcomeOf(probe) !== undefined,
  );
  // A kubelet that is blocked at its own address says nothing of VXLAN.
  const telling = failed.filter(
    ({ to, port }) =>
      port !== VXLAN || !failed.some((other) => other.to === to && other.port === `${KUBELET_PORT}/tcp`),
  );
  return telling.map(({ from, to, port, effect }) => ({
    where: to,
    what: `its port ${port} is blocked from ${from}, so ${effect}`,
    cause: "a firewall on one of them or between them",
    next: `slipway ssh ${to} sudo iptables-save`,
  }));
}

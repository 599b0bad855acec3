import { X509Certificate, createPrivateKey } from "node:crypto";
import { ADDONS } from "./addons";
import { accessWarnings } from "./addons/access";
import { contains, overlap, prefixLength } from "./addresses";
import { apiServerProblems } from "./api-server-rules";
import {
  AUTHORITY_NAMES,
  ROLES,
  isNode,
  isWiped,
  nodesOf,
  withRole,
  type Cluster,
  type Host,
  type KeyPair,
} from "./cluster";
import { flagProblems } from "./flags";
import { kubeletProblems } from "./kubelet-config";
import { listenersOf } from "./ports";
import { keyProblem as problem, type Problem, type IsBroken } from "./problems";
import { programProblems } from "./program-rules";
import { SECRET } from "./secrets";
import { siteProblems } from "./site-rules";

type Rule = (cluster: Cluster, isBroken: IsBroken) => Iterable<Problem>;

function* roles(cluster: Cluster, isBroken: IsBroken): Iterable<Problem> {
  const { hosts } = cluster;
  for (const host of hosts.filter((host) => host.roles.length > 0 && !isNode(host))) {
    if (Object.keys(host.labels).length + host.taints.length === 0) continue;
    yield problem(
      `hosts.${host.name}`,
      "a host with only etcd is no node, so it takes no labels or taints",
      "Remove them",
    );
  }
  for (const { name, taints } of hosts) {
    if (new Set(taints.map(({ key, effect }) => `${key}:${effect}`)).size === taints.length) continue;
    yield problem(`hosts.${name}.taints`, "two taints have the same key and effect", "Keep one");
  }
  const rolesUnknown = hosts.length === 0 || hosts.some((host) => host.roles.length === 0);
  if (rolesUnknown) return;
  // A host that was set aside for a bad name or address may be the one that has the role.
  const hostsUnknown = isBroken("hosts") && hosts.every((host) => !isBroken(`hosts.${host.name}`));
  if (withRole(cluster, "control-plane").length === 0 && !hostsUnknown) {
    yield problem(
      "hosts",
      "no host has the role control-plane",
      "Add control-plane to the roles of one or three hosts",
    );
  }
  const members = withRole(cluster, "etcd").map((host) => host.name);
  if (cluster.etcd.external && members.length > 0) {
    yield problem(
      "etcd.external",
      `it is set, but ${members.join(", ")} would also run etcd`,
      "Remove one or the other",
    );
  }
  const { backup } = cluster.etcd;
  if (cluster.etcd.external && backup) {
    yield problem("etcd.backup", "it is set, but etcd is external", "Back that etcd up where it runs");
  }
  if (backup && isWiped(cluster, backup.directory)) {
    yield problem("etcd.backup.directory", `${backup.directory} goes when the host is wiped`, "Use another directory");
  }
  if (cluster.etcd.external?.endpoints.length === 0) {
    yield problem("etcd.external.endpoints", "the list is empty", "Give each member's client URL");
  }
}

/** Each node takes a /24, or a smaller block where the pod range is itself small. */
export function nodeMaskSize({ kubernetes }: Cluster): number {
  const chosen = Number(kubernetes.controllerManager.extraArgs["node-cidr-mask-size"]);
  return Number.isInteger(chosen) ? chosen : 24;
}

function* ranges(cluster: Cluster, isBroken: IsBroken): Iterable<Problem> {
  const { hosts, kubernetes, network } = cluster;
  const { podSubnet, serviceSubnet, endpoint } = kubernetes;
  const sound = (["podSubnet", "serviceSubnet"] as const).filter((key) => !isBroken(`kubernetes.${key}`));
  const taken = [...hosts, ...(endpoint.virtualIp ? [{ name: "the virtual IP", address: endpoint.virtualIp }] : [])];
  for (const key of sound) {
    const range = kubernetes[key];
    const inside = taken
      .filter(({ address }) => contains(range, address))
      .map(({ name, address }) => `${name} (${address})`);
    const fix = "Choose a private range that your network does not use";
    if (inside.length > 0) yield problem(`kubernetes.${key}`, `${range} holds ${inside.slice(0, 5).join(", ")}`, fix);
    else if (network.subnet !== undefined && overlap(range, network.subnet)) {
      yield problem(`kubernetes.${key}`, `${range} overlaps the hosts' subnet ${network.subnet}`, fix);
    } else if (
      ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"].some((reserved) => overlap(range, reserved))
    ) {
      yield problem(`kubernetes.${key}`, `${range} holds reserved addresses`, fix);
    }
  }
  if (sound.length === 2 && overlap(podSubnet, serviceSubnet)) {
    yield problem("kubernetes.serviceSubnet", `${serviceSubnet} overlaps podSubnet ${podSubnet}`, "Move one of them");
  }
  if (prefixLength(serviceSubnet) < 12 || prefixLength(serviceSubnet) > 27) {
    yield problem("kubernetes.serviceSubnet", `${serviceSubnet} has an unusable size`, "Use a range from /12 to /27");
  }
  const spare = nodeMaskSize(cluster) - prefixLength(podSubnet);
  const nodes = nodesOf(cluster).length;
  if (sound.includes("podSubnet") && 2 ** spare < Math.max(nodes, 1)) {
    const what = `${podSubnet} is too small for ${nodes} nodes with a /${nodeMaskSize(cluster)} each`;
    yield problem(
      "kubernetes.podSubnet",
      what,
      `Use a /${nodeMaskSize(cluster) - Math.ceil(Math.log2(nodes || 1))} or larger`,
    );
  }
  if (spare > 16)
    yield problem(
      "kubernetes.podSubnet",
      `${podSubnet} is too large`,
      `Use a /${nodeMaskSize(cluster) - 16} or smaller`,
    );
}

function* endpoint(cluster: Cluster): Iterable<Problem> {
  const { virtualIp, address, port } = cluster.kubernetes.endpoint;
  if (virtualIp !== undefined && address !== undefined) {
    const what = `it has both virtualIp ${virtualIp} and address ${address}`;
    yield problem("kubernetes.endpoint", what, "Keep virtualIp for Slipway's balancer, or address for your own");
    return;
  }
  const isShared = withRole(cluster, "control-plane").some(({ roles }) => roles.includes("worker"));
  const roles = ROLES.filter((role) => role !== "worker" || isShared);
  const sharing = listenersOf(cluster, { roles }).filter((listener) => listener.port === port);
  if (sharing.length > 1) {
    const what = `${sharing.map((listener) => listener.program).join(" and ")} would both listen on ${port}`;
    yield problem("kubernetes.endpoint.port", what, "Use another port, such as 8443");
  }
}

function* pairs({ pki, etcd, containerd }: Cluster, isBroken: IsBroken): Iterable<Problem> {
  const given: [string, KeyPair | undefined][] = [
    ...AUTHORITY_NAMES.map((name): [string, KeyPair | undefined] => [`pki.${name}`, pki[name]]),
    ["etcd.external", etcd.external],
  ];
  const seen = new Map<string, string>();
  for (const [key, pair] of given) {
    if (pair === undefined || pair.cert === SECRET) continue;
    const cert = new X509Certificate(pair.cert);
    const what = `"${cert.subject.replaceAll("\n", ", ")}"`;
    if (pair.key !== SECRET && !cert.checkPrivateKey(createPrivateKey(pair.key))) {
      yield problem(`${key}.key`, `it is not the key of ${what}`, "Give the matching key");
    }
    if (Date.parse(cert.validTo) < Date.now())
      yield problem(`${key}.cert`, `${what} expired on ${cert.validTo}`, "Renew it");
    if (!key.startsWith("pki.")) continue;
    if (!cert.ca) yield problem(`${key}.cert`, `${what} is not a CA`, "Give a certificate with CA:TRUE");
    if (cert.toString() !== pair.cert) {
      yield problem(
        `${key}.cert`,
        "it holds a chain",
        "Give only the signing CA: whatever its parents sign would be trusted too",
      );
    }
    const twin = seen.get(cert.fingerprint256);
    if (twin)
      yield problem(
        `${key}.cert`,
        `${what} is also ${twin}`,
        "Use separate CAs, or a client of one is let in by the other",
      );
    seen.set(cert.fingerprint256, key);
  }
  for (const [name, { username, password }] of Object.entries(containerd.registries)) {
    const key = `containerd.registries.${name}`;
    if ((username === undefined) === (password === undefined) || isBroken(key)) continue;
    yield problem(key, "it has only one of username and password", "Give both");
  }
}

const RULES: readonly Rule[] = [
  (cluster, isBroken) => siteProblems(cluster, isBroken, cluster.kubernetes.endpoint.virtualIp),
  roles,
  ranges,
  endpoint,
  pairs,
  flagProblems,
  apiServerProblems,
  kubeletProblems,
  programProblems,
  ...ADDONS.flatMap(({ problems }) => problems ?? []),
];

export function crossFieldProblems(cluster: Cluster, isBroken: IsBroken): Problem[] {
  return RULES.flatMap((rule) => [...rule(cluster, isBroken)]);
}

/** The kubelet's default. */
const MAX_PODS = 110;

/** Flannel gives pods their addresses from the node's own range. Calico does not, and another network may not. */
function podsOverRange(cluster: Cluster): Problem[] {
  if (cluster.kubernetes.cni !== "flannel") return [];
  const mask = nodeMaskSize(cluster);
  // The range's first and last addresses and the bridge's are not for pods.
  const room = 2 ** (32 - mask) - 3;
  const podsOf = (host: Host): number => Number(host.kubeletConfig.maxPods) || MAX_PODS;
  const [fullest] = nodesOf(cluster).sort((one, other) => podsOf(other) - podsOf(one));
  if (fullest === undefined || podsOf(fullest) <= room) return [];
  const wanted = 32 - Math.ceil(Math.log2(podsOf(fullest) + 3));
  return [
    {
      where: "kubelet.config.maxPods",
      what: `it is ${podsOf(fullest)} on ${fullest.name}, but a node's /${mask} holds only ${room} pods`,
      fix: `Lower it, or build the cluster with controllerManager.extraArgs.node-cidr-mask-size: ${wanted}`,
    },
  ];
}

function nodePortsOverOwn(cluster: Cluster): Problem[] {
  const { nodePortRange } = cluster.kubernetes;
  const [low = 0, high = 0] = nodePortRange.split("-").map(Number);
  const own = new Set(nodesOf(cluster).flatMap((host) => listenersOf(cluster, host).map(({ port }) => port)));
  const held = [...own].filter((port) => port >= low && port <= high).sort((one, other) => one - other);
  if (held.length === 0) return [];
  const what =
    `${nodePortRange} holds Slipway's own ports ${held.join(", ")}, so a Service could take one of them, ` +
    "and the whole range is opened in each node's firewall";
  return [problem("kubernetes.nodePortRange", what, "Use a range that leaves them out, such as 30000-32767")];
}

/** What is allowed, but probably not meant. */
export function configWarnings(cluster: Cluster): Problem[] {
  const members = withRole(cluster, "etcd").length;
  const warnings = [...podsOverRange(cluster), ...nodePortsOverOwn(cluster), ...accessWarnings(cluster)];
  if (withRole(cluster, "worker").length === 0) {
    warnings.push(
      problem("hosts", "no host has the role worker, so workloads have nowhere to run", "Add worker to a host's roles"),
    );
  }
  if (members > 0 && members % 2 === 0) {
    warnings.push(
      problem(
        "hosts",
        `${members} etcd members survive no more failures than ${members - 1}`,
        "Use one, three or five",
      ),
    );
  }
  if (cluster.kubernetes.kubeProxy.mode === "ipvs") {
    warnings.push(problem("kubernetes.kubeProxy.mode", "ipvs is deprecated from Kubernetes 1.35", "Prefer nftables"));
  }
  return warnings;
}

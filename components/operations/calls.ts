import { SNAPSHOT_DIRECTORY, nodesOf, type Cluster, type Host } from "../../core/config";
import { ADDONS, stepNameOf } from "../../core/config/addons";
import type { Addon } from "../../core/config/addons/addon";
import { factsOf, hasBegun, orderFor, type Plan } from "../../core/plan";
import type { Part } from "../../core/plan/membership";
import { snapshotReason } from "../../core/plan/operation-actions";
import { artifactsOf, downloadSettings, programArtifact } from "../../core/supply/artifacts";
import type { Call, Waves } from "../../core/steps/operation";

export const snapshotDirectory = ({ etcd }: Cluster): string => etcd.backup?.directory ?? SNAPSHOT_DIRECTORY;

/** Calls that work on a node from a control plane. */
export function nodeCall(cluster: Cluster, from: Host, action: "drain" | "uncordon" | "delete", target: string): Call {
  const doing = { drain: "Draining", uncordon: "Waiting for", delete: "Draining and deleting" }[action];
  const settings = {
    action,
    target,
    timeout: cluster.upgrade.drainTimeout,
    force: cluster.upgrade.deleteUnmanagedPods ? "yes" : undefined,
  };
  return { host: from.name, script: "node", settings, doing: `${doing} ${target}` };
}

/** The pods of a cluster's only node have nowhere to go. */
export function whileDrained(cluster: Cluster, from: Host, node: string, work: readonly Call[]): Call[] {
  const drain = nodesOf(cluster).length > 1 ? [nodeCall(cluster, from, "drain", node)] : [];
  return [...drain, ...work, nodeCall(cluster, from, "uncordon", node)];
}

function evictions(host: string | undefined, addresses: readonly string[]): Call[] {
  if (host === undefined) return [];
  return addresses.map((address) => ({
    host,
    script: "evict",
    settings: { address },
    doing: `Removing ${address} from etcd`,
  }));
}

/** Before anything else: a snapshot if etcd is about to change, then what leaves stops serving and leaves etcd. */
export function etcdCalls(plan: Plan): Waves {
  const { cluster, departures } = plan;
  const { contact: host, evict } = plan.etcd;
  const snapshot = { script: "save", settings: { kind: "before-change", directory: snapshotDirectory(cluster) } };
  const calls: Call[] = [
    ...(host && snapshotReason(plan) ? [{ host, ...snapshot, doing: `Taking a snapshot on ${host}` }] : []),
    ...departures.controlPlanes.map((name) => ({
      host: name,
      script: "stop-control-plane",
      settings: { unit: "slipway-keepalived.service", leaving: "yes" },
      optional: true,
      doing: `Stopping the control plane on ${name}`,
    })),
    ...evictions(host, evict),
  ];
  return calls.map((call) => [[call]]);
}

/** The binaries are in each node's cache by now. The node's own steps then find nothing left to restart. */
export function upgradeCalls(plan: Plan, from: Host): Waves {
  const { cluster, versions, upgrade } = plan;
  const { containerd, runc } = artifactsOf(versions);
  const settings = {
    // Hosts list the files that it has replaced under this name.
    step: "swap",
    kubernetes: versions.kubernetes,
    containerd: versions.containerd,
    ...downloadSettings(cluster, [containerd, runc, programArtifact(cluster, "kubelet")]),
  };
  const behind = cluster.hosts.filter(({ name }) => upgrade.nodes.includes(name));
  return orderFor(plan, behind, "kubelet").waves.map((wave) =>
    wave.map(({ name }) =>
      whileDrained(cluster, from, name, [{ host: name, script: "upgrade-node", settings, doing: `Upgrading ${name}` }]),
    ),
  );
}

const STEPS: Readonly<Record<Part, readonly string[]>> = {
  etcd: ["etcd", "etcd-ready"],
  "control-plane": [
    "control-plane",
    "approver",
    "prompt",
    "admit",
    "join",
    "flannel-access",
    ...ADDONS.map(stepNameOf),
  ],
  node: ["runtime", "endpoint", "kubelet", "flannel", "kube-proxy", "swap", "images", "registry"],
};

/** The step's files go last, since the next plan tells from them that the add-on is still there. They stay while a node that may have its table is away. */
function addonRemoval(plan: Plan, from: Host, addon: Addon): Call[] {
  const { name, title, customKinds, generatedKinds, addressed, leftover } = addon;
  const step = stepNameOf(addon);
  const settings = {
    step,
    addon: name,
    "custom-kind": customKinds,
    "generated-kind": generatedKinds,
    addressed: addressed?.map((selection) => selection.join(" ")),
  };
  const nodes = leftover ? nodesOf(plan.cluster) : [];
  const answering = nodes.filter((host) => factsOf(plan.inspections, host.name));
  const holders =
    answering.length < nodes.length ? [] : plan.cluster.hosts.filter((host) => hasBegun(plan, host, step));
  return [
    { host: from.name, script: "remove-addon", settings, doing: `Removing ${title}` },
    ...answering.map((host) => ({ host: host.name, script: "delete-table", settings: { ...leftover } })),
    ...holders.map((host) => ({ host: host.name, script: "remove-roles", settings: { "removed-step": step } })),
  ];
}

/** The host that changes the cluster goes last, so that a run that is killed leaves a sign of what is left to do. */
function endOfTakeover({ cluster, inspections }: Plan, from: Host): Call[] {
  const isDue = ({ name }: Host): boolean =>
    Boolean(factsOf(inspections, name)?.kubeadm ?? factsOf(inspections, name)?.isTakingOver);
  const [script, hosts] = ["end-takeover", cluster.hosts.filter(isDue)];
  const settings = { "kube-proxy": cluster.kubernetes.kubeProxy.mode === "none" ? undefined : "yes" };
  const others = hosts.filter((host) => host !== from).map(({ name: host }) => ({ host, script }));
  return hosts.length > 0 ? [...others, { host: from.name, script, settings, doing: "Ending the takeover" }] : [];
}

/** Last of all, so that the pods have the new nodes to go to. */
export function retirementCalls(plan: Plan, from: Host): Waves {
  const { cluster, departures, etcd, inspections } = plan;
  const addons = plan.removedAddons.flatMap((addon) => addonRemoval(plan, from, addon));
  const removedRoles = [...departures.removedRoles].map(([host, parts]) => ({
    host,
    script: "remove-roles",
    settings: { part: parts, "removed-step": parts.flatMap((part) => STEPS[part]) },
    doing: `Taking ${parts.join(" and ")} off ${host}`,
  }));
  const hasBalancer = cluster.kubernetes.endpoint.address !== undefined;
  const proxies = nodesOf(cluster)
    .filter(({ name }) => hasBalancer && factsOf(inspections, name)?.hasNodeProxy)
    .map(({ name }) => ({
      host: name,
      script: "drop-proxy",
      settings: { step: "endpoint" },
      doing: `Taking HAProxy off ${name}`,
    }));
  const deletions = departures.nodes.map((node) => nodeCall(cluster, from, "delete", node));
  return [
    ...evictions(etcd.contact, etcd.evictLast),
    ...deletions,
    ...addons,
    ...removedRoles,
    ...proxies,
    ...endOfTakeover(plan, from),
  ].map((call) => [[call]]);
}

import { isNode, nodesOf, withRole, type Cluster, type Host, type Problem } from "../config";
import { allFacts, clusterNodes, factsOf, type Facts, type Inspections } from "./facts";
import type { ClusterRecord } from "./record";
import type { Removal } from "./removals";

/** A part of a host that can be taken away by itself. Control planes and workers are both nodes. */
export type Part = "etcd" | "control-plane" | "node";

export interface Departures {
  /** Control planes that are told to stop serving, before anything that they depend on goes. */
  readonly controlPlanes: readonly string[];
  /** Nodes that are drained and deleted. */
  readonly nodes: readonly string[];
  /** What each host that stays still has of the roles that it lost. */
  readonly removedRoles: ReadonlyMap<string, readonly Part[]>;
}

function surplus(host: Host, inspections: Inspections): Part[] {
  const has = (step: string): boolean => factsOf(inspections, host.name)?.begunSteps.includes(step) ?? false;
  const lost = (["etcd", "control-plane"] as const).filter((role) => has(role) && !host.roles.includes(role));
  return has("runtime") && !isNode(host) ? [...lost, "node"] : lost;
}

function recordedControlPlanes(record?: ClusterRecord): string[] {
  return Object.entries(record?.nodes ?? {}).flatMap(([name, { roles }]) =>
    roles.includes("control-plane") ? name : [],
  );
}

/** Its VM could not be deleted, and its kubelet registers a new Node when that VM starts again. */
const wasRemovedOffline = (name: string, record?: ClusterRecord): boolean =>
  Object.hasOwn(record?.offlineVms ?? {}, name);

/** The cluster is asked as well as the record, which knows nothing of a host that a failed run added. */
export function departuresOf(cluster: Cluster, inspections: Inspections, record?: ClusterRecord): Departures {
  const gone = (names: readonly string[], staying: readonly Host[]): string[] =>
    [...new Set(names)].filter((name) => !staying.some((host) => host.name === name)).sort();
  const recorded = Object.entries(record?.nodes ?? {}).flatMap(([name, node]) => (isNode(node) ? name : []));
  const listed = (clusterNodes(inspections) ?? []).flatMap(({ name, ours }) =>
    ours || wasRemovedOffline(name, record) ? name : [],
  );
  const removedRoles = cluster.hosts.map((host) => [host.name, surplus(host, inspections)] as const);
  return {
    controlPlanes: gone(recordedControlPlanes(record), withRole(cluster, "control-plane")),
    nodes: gone([...recorded, ...listed], nodesOf(cluster)),
    removedRoles: new Map(removedRoles.filter(([, parts]) => parts.length > 0)),
  };
}

/** What the run takes away. If no API server tells which nodes are Ready, all count as healthy. */
export function removalOf(cluster: Cluster, inspections: Inspections, record?: ClusterRecord): Removal {
  if (record === undefined) return { leaving: [], healthyWorkers: [] };
  const wanted = new Map(cluster.hosts.map((host) => [host.name, host]));
  const recorded = Object.keys(record.nodes);
  const ready = clusterNodes(inspections)?.flatMap(({ name, ours, ready }) => (ours && ready ? name : []));
  // A node that neither the record nor the API lists was added by a run that failed, and may well have workloads.
  const isWorker = (name: string): boolean =>
    (record.nodes[name] ?? wanted.get(name))?.roles.includes("worker") ?? true;
  const drained = departuresOf(cluster, inspections, record).nodes.filter((name) => !wasRemovedOffline(name, record));
  return {
    leaving: [...new Set([...recorded.filter((name) => !wanted.has(name)), ...drained])],
    healthyWorkers: (ready ?? recorded).filter(isWorker),
  };
}

function servesApi(facts?: Facts): boolean {
  // A host with nothing on it is healthy too, and an API server may answer while the member beside it does not.
  return (
    facts !== undefined && facts.begunSteps.includes("control-plane") && (facts.healthy || facts.nodes !== undefined)
  );
}

/**
 * Hosts that have left the stack file are not inspected. So if an API server answers and none that stays does, it is
 * one that would go. Control planes that are all dead may be replaced at once, since there is nothing left to interrupt.
 */
export function lastControlPlane(cluster: Cluster, inspections: Inspections, record?: ClusterRecord): Problem[] {
  const recorded = recordedControlPlanes(record);
  const staying = withRole(cluster, "control-plane").flatMap(({ name }) => (recorded.includes(name) ? name : []));
  const leaving = recorded.filter((name) => !staying.includes(name));
  if (leaving.length === 0 || staying.some((name) => servesApi(factsOf(inspections, name)))) return [];
  if (!allFacts(inspections).some((facts) => facts.reachesApi)) return [];
  const what = `this would remove ${leaving.join(", ")}, and so the last running control plane`;
  const fix =
    staying.length === 0
      ? "Add the new control plane in one run, and remove the old in the next"
      : `Repair ${staying.join(" or ")} in one run, and remove ${leaving.join(", ")} in the next`;
  return [{ where: "slipway:hosts", what, fix }];
}

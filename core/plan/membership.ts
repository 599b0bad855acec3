import { isNode, nodesOf, withRole, type Cluster, type Host, type Problem } from "../config";
import { allFacts, clusterNodes, factsOf, type Sightings } from "./facts";
import type { ClusterRecord } from "./record";

/** A part of a host that can be taken away by itself. Control planes and workers are both nodes. */
export type Part = "etcd" | "control-plane" | "node";

export interface Departures {
  /** Control planes that are told to stop serving, before anything that they depend on goes. */
  readonly controlPlanes: readonly string[];
  /** Nodes that are drained and deleted. */
  readonly nodes: readonly string[];
  /** What each host that stays still has of the roles that it lost. */
  readonly shed: ReadonlyMap<string, readonly Part[]>;
}

function surplus(host: Host, sightings: Sightings): Part[] {
  const has = (step: string): boolean => factsOf(sightings, host.name)?.ledgers.includes(step) ?? false;
  const lost = (["etcd", "control-plane"] as const).filter((role) => has(role) && !host.roles.includes(role));
  return has("runtime") && !isNode(host) ? [...lost, "node"] : lost;
}

function recordedControlPlanes(record?: ClusterRecord): string[] {
  return Object.entries(record?.nodes ?? {}).flatMap(([name, { roles }]) =>
    roles.includes("control-plane") ? name : [],
  );
}

/** The cluster is asked as well as the record, which knows nothing of a host that a failed run added. */
export function departuresOf(cluster: Cluster, sightings: Sightings, record?: ClusterRecord): Departures {
  const gone = (names: readonly string[], staying: readonly Host[]): string[] =>
    [...new Set(names)].filter((name) => !staying.some((host) => host.name === name)).sort();
  const recorded = Object.entries(record?.nodes ?? {}).flatMap(([name, node]) => (isNode(node) ? name : []));
  const listed = (clusterNodes(sightings) ?? []).flatMap(({ name, ours }) => (ours ? name : []));
  const shed = cluster.hosts.map((host) => [host.name, surplus(host, sightings)] as const);
  return {
    controlPlanes: gone(recordedControlPlanes(record), withRole(cluster, "control-plane")),
    nodes: gone([...recorded, ...listed], nodesOf(cluster)),
    shed: new Map(shed.filter(([, parts]) => parts.length > 0)),
  };
}

/** Control planes that are all dead may be replaced at once, since there is nothing left to interrupt. */
export function lastControlPlane(cluster: Cluster, sightings: Sightings, record?: ClusterRecord): Problem[] {
  const recorded = recordedControlPlanes(record);
  const stays = withRole(cluster, "control-plane").some(({ name }) => recorded.includes(name));
  if (recorded.length === 0 || stays || !allFacts(sightings).some((facts) => facts.reachesApi)) return [];
  const what = `this would remove ${recorded.join(", ")}, and so the last running control plane`;
  return [
    { where: "slipway:hosts", what, fix: "Add the new control plane in one run, and remove the old in the next" },
  ];
}

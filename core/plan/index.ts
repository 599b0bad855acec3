import { Refusal, configWarnings, nodesOf, type Cluster, type Host, type Problem, type Site } from "../config";
import { versionsOf, type Versions } from "../config/versions";
import { makerChanges, nodeChanges, settingChanges } from "./changes";
import { planEtcd, type EtcdChanges } from "./etcd";
import { factsOf, type Sightings } from "./facts";
import { checkHost, type Findings } from "./host-checks";
import { departuresOf, lastControlPlane, removalOf, type Departures } from "./membership";
import { orderOf, type Order } from "./order";
import { cloneProblems, ownershipProblem } from "./ownership";
import type { ClusterRecord } from "./record";
import { idleConfirmations, unconfirmedRemovals } from "./removals";
import { planRotation, type Rotation } from "./rotation";
import { planUpgrade, type Upgrade } from "./upgrade";

export * from "./facts";
export * from "./record";

/** What any plan for hosts holds. */
export interface SitePlan {
  readonly cluster: Site;
  readonly clusterId: string;
  readonly sightings: Sightings;
  readonly rotation?: Rotation;
  readonly warnings: readonly Problem[];
}

export interface Plan extends SitePlan {
  readonly cluster: Cluster;
  readonly record?: ClusterRecord;
  readonly versions: Versions;
  /** Whether etcd has been founded, so that it must never be again. */
  readonly founded: boolean;
  /** The nodes that this run lets in and waits for. */
  readonly joiners: readonly string[];
  readonly etcd: EtcdChanges;
  readonly departures: Departures;
  readonly upgrade: Upgrade;
  /** By file name: the checksums that this run has asked for, so that its hosts need not. */
  readonly publishedSums?: Readonly<Record<string, string>>;
}

export function hostFindings(
  cluster: Cluster,
  host: Host,
  clusterId: string,
  sightings: Sightings,
  record?: ClusterRecord,
): Findings {
  const sighting = sightings.get(host.name);
  if (sighting?.state === "seen") {
    // Another cluster's host would fail most other checks too, and bury the one reason that matters.
    const foreign = ownershipProblem(host, sighting.facts, clusterId);
    return foreign ? { faults: [foreign], warnings: [] } : checkHost(cluster, host, sighting.facts);
  }
  if (sighting?.state !== "unreachable") return { faults: [], warnings: [] };
  const { what, fix, refused } = sighting;
  const isKnownWorker = host.roles.join() === "worker" && record?.nodes[host.name]?.roles.join() === "worker";
  return isKnownWorker && !refused
    ? { faults: [], warnings: [{ where: host.name, what, fix: "It is left as it is, and catches up on a later run" }] }
    : { faults: [{ where: host.name, what, fix }], warnings: [] };
}

/** Decides what a run may do. Throws a `Refusal` with every reason at once. */
export function planCluster(
  cluster: Cluster,
  clusterId: string,
  record: ClusterRecord | undefined,
  sightings: Sightings,
): Plan {
  const seen = cluster.hosts.flatMap((host) => {
    const facts = factsOf(sightings, host.name);
    return facts ? [{ host, facts }] : [];
  });
  const own = seen.filter(({ facts }) => facts.marker?.clusterId === clusterId);
  const isAnyForeign = seen.some(({ facts }) => facts.marker !== undefined && facts.marker.clusterId !== clusterId);
  const settled = record ?? own.find(({ facts }) => facts.settled)?.facts.settled;
  const versions = versionsOf(cluster, settled?.versions);
  const founded = settled !== undefined;

  const findings = cluster.hosts.map((host) => hostFindings(cluster, host, clusterId, sightings, record));
  const edits = [
    ...(settled ? settingChanges(cluster, settled) : makerChanges(cluster, clusterId, sightings)),
    ...(record ? nodeChanges(cluster, record, sightings) : []),
  ];
  const etcd = planEtcd(cluster, sightings, founded, record);
  const departures = departuresOf(cluster, sightings, record);
  const removal = removalOf(cluster, sightings, record);
  const upgrade = planUpgrade(cluster, versions, sightings, settled, etcd.changes);
  const rotation = planRotation(cluster, sightings, settled, [
    ...(upgrade.changes.isUnderWay ? ["an upgrade"] : []),
    ...(departures.nodes.length + etcd.changes.evict.length + etcd.changes.evictLast.length + etcd.changes.join.length >
    0
      ? ["a change of hosts"]
      : []),
  ]);
  // On the wrong hosts, or after an edit that cannot stand, these would only bury the cause.
  const operations =
    isAnyForeign || edits.length > 0
      ? []
      : [
          ...etcd.problems,
          ...lastControlPlane(cluster, sightings, record),
          ...unconfirmedRemovals(cluster, removal),
          ...upgrade.problems,
          ...rotation.problems,
        ];
  const problems = [...edits, ...findings.flatMap(({ faults }) => faults), ...cloneProblems(seen), ...operations];
  if (problems.length > 0) throw new Refusal(problems);

  const mustJoin = ({ name }: Host): boolean => {
    const facts = factsOf(sightings, name);
    // Until a run has recorded a node, nothing has seen it Ready.
    return (
      !facts?.joined || facts.kubeletExpired || record?.nodes[name] === undefined || rotation.changes !== undefined
    );
  };
  const joiners = nodesOf(cluster).filter(
    (host) => sightings.get(host.name)?.state !== "unreachable" && mustJoin(host),
  );
  return {
    ...{ cluster, clusterId, record, sightings, versions, founded, departures },
    joiners: joiners.map(({ name }) => name),
    etcd: etcd.changes,
    upgrade: upgrade.changes,
    rotation: rotation.changes,
    warnings: [
      ...configWarnings(cluster),
      ...findings.flatMap(({ warnings }) => warnings),
      ...rotation.warnings,
      ...idleConfirmations(cluster, removal),
    ],
  };
}

/** The order for one step, which is live on the hosts where it has run before. */
export function orderFor(
  { cluster, sightings, founded }: Pick<Plan, "cluster" | "sightings" | "founded">,
  hosts: readonly Host[],
  step: string,
): Order {
  return orderOf(hosts, {
    maxUnavailable: cluster.upgrade.maxUnavailable,
    isLive: ({ name }) => founded && (factsOf(sightings, name)?.ledgers.includes(step) ?? false),
    isHealthy: ({ name }) => Boolean(factsOf(sightings, name)?.healthy),
  });
}

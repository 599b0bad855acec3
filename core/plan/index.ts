import { Refusal, configWarnings, nodesOf, type Cluster, type Host, type Problem, type Site } from "../config";
import type { Addon } from "../config/addons/addon";
import { versionsOf, type Versions } from "../config/versions";
import { removedAddons } from "./addons";
import { providerChanges, nodeChanges, settingChanges } from "./changes";
import { NO_CHANGES, planEtcd, type EtcdChanges } from "./etcd";
import { factsOf, type Inspections } from "./facts";
import { checkHost, type Findings } from "./host-checks";
import { departuresOf, lastControlPlane, removalOf, type Departures } from "./membership";
import { orderOf, type Order } from "./order";
import { cloneProblems, ownershipProblem } from "./ownership";
import type { ClusterRecord } from "./record";
import { idleConfirmations, unconfirmedRemovals } from "./removals";
import { planRotation, type Rotation } from "./rotation";
import { awaitingTakeover, importHint, takeoverProblems } from "./takeover";
import { planUpgrade, type Upgrade } from "./upgrade";

export * from "./facts";
export * from "./record";

/** What any plan for hosts holds. */
export interface SitePlan {
  readonly cluster: Site;
  readonly clusterId: string;
  readonly inspections: Inspections;
  readonly rotation?: Rotation;
  readonly warnings: readonly Problem[];
}

export interface Plan extends SitePlan {
  readonly cluster: Cluster;
  readonly record?: ClusterRecord;
  readonly versions: Versions;
  /** Whether etcd has been bootstrapped, so that it must never be again. */
  readonly isBootstrapped: boolean;
  /** The nodes that this run lets in and waits for. */
  readonly joiners: readonly string[];
  readonly etcd: EtcdChanges;
  readonly departures: Departures;
  readonly removedAddons: readonly Addon[];
  readonly upgrade: Upgrade;
  /** By file name: the checksums that this run has asked for, so that its hosts need not. */
  readonly publishedSums?: Readonly<Record<string, string>>;
}

export function hostFindings(
  cluster: Cluster,
  host: Host,
  clusterId: string,
  inspections: Inspections,
  record?: ClusterRecord,
): Findings {
  const inspection = inspections.get(host.name);
  if (inspection?.state === "seen") {
    // Another cluster's host would fail most other checks too, and bury the one reason that matters.
    const foreign = ownershipProblem(host, inspection.facts, clusterId);
    return foreign ? { faults: [foreign], warnings: [] } : checkHost(cluster, host, inspection.facts);
  }
  if (inspection?.state !== "unreachable") return { faults: [], warnings: [] };
  const { what, fix, refused } = inspection;
  const isKnownWorker = host.roles.join() === "worker" && record?.nodes[host.name]?.roles.join() === "worker";
  const isAway = record?.nodes[host.name] !== undefined && !refused;
  const orRemove = isAway ? ". To go on without it, remove it from the stack file" : "";
  return isKnownWorker && isAway
    ? { faults: [], warnings: [{ where: host.name, what, fix: "It is left as it is, and catches up on a later run" }] }
    : { faults: [{ where: host.name, what, fix: fix + orRemove }], warnings: [] };
}

/** Decides what a run may do. Throws a `Refusal` with every reason at once. */
export function planCluster(
  cluster: Cluster,
  clusterId: string,
  record: ClusterRecord | undefined,
  inspections: Inspections,
): Plan {
  const hint = importHint({ cluster, inspections });
  if (hint) throw new Refusal([hint]);
  const isTakingOver = awaitingTakeover({ cluster, inspections }).length > 0;
  const seen = cluster.hosts.flatMap((host) => {
    const facts = factsOf(inspections, host.name);
    return facts ? [{ host, facts }] : [];
  });
  const own = seen.filter(({ facts }) => facts.ownerFile?.clusterId === clusterId);
  const isAnyForeign = seen.some(
    ({ facts }) => facts.ownerFile !== undefined && facts.ownerFile.clusterId !== clusterId,
  );
  const immutable = record ?? own.find(({ facts }) => facts.immutable)?.facts.immutable;
  const versions = versionsOf(cluster, immutable?.versions);
  const isBootstrapped = immutable !== undefined || isTakingOver;

  const findings = cluster.hosts.map((host) => hostFindings(cluster, host, clusterId, inspections, record));
  const edits = [
    ...(immutable ? settingChanges(cluster, immutable) : providerChanges(cluster, clusterId, inspections)),
    ...(record ? nodeChanges(cluster, record, inspections) : []),
    ...(record && !isTakingOver ? [] : takeoverProblems({ cluster, inspections }, versions)),
  ];
  const etcd = isTakingOver
    ? { changes: NO_CHANGES, problems: [] }
    : planEtcd(cluster, inspections, isBootstrapped, record);
  const departures = departuresOf(cluster, inspections, record);
  const removal = removalOf(cluster, inspections, record);
  const upgrade = planUpgrade(cluster, versions, inspections, immutable, etcd.changes);
  const rotation = planRotation(cluster, inspections, immutable, [
    ...(upgrade.changes.isUnderWay ? ["an upgrade"] : []),
    ...(departures.nodes.length + etcd.changes.evict.length + etcd.changes.evictLast.length + etcd.changes.join.length >
    0
      ? ["a change of hosts"]
      : []),
  ]);
  // On another cluster's hosts, or after a refused edit, these problems would only be effects and hide the cause.
  const operations =
    isAnyForeign || edits.length > 0
      ? []
      : [
          ...etcd.problems,
          ...lastControlPlane(cluster, inspections, record),
          ...unconfirmedRemovals(cluster, removal),
          ...upgrade.problems,
          ...rotation.problems,
        ];
  const problems = [...edits, ...findings.flatMap(({ faults }) => faults), ...cloneProblems(seen), ...operations];
  if (problems.length > 0) throw new Refusal(problems);

  const mustJoin = ({ name }: Host): boolean => {
    const facts = factsOf(inspections, name);
    // Until a run has recorded a node, nothing has seen it Ready.
    return (
      !facts?.joined || facts.kubeletExpired || record?.nodes[name] === undefined || rotation.changes !== undefined
    );
  };
  const joiners = nodesOf(cluster).filter(
    (host) => inspections.get(host.name)?.state !== "unreachable" && mustJoin(host),
  );
  return {
    ...{ cluster, clusterId, record, inspections, versions, isBootstrapped, departures },
    joiners: joiners.map(({ name }) => name),
    removedAddons: removedAddons(versions, inspections, immutable?.versions),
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

export function hasBegun({ inspections }: Pick<Plan, "inspections">, { name }: Host, step: string): boolean {
  return factsOf(inspections, name)?.begunSteps.includes(step) ?? false;
}

/** An upgrade drains the nodes after the API servers have changed. Until then a node keeps its containerd and kubelet. */
export function waitsForUpgrade(plan: Plan, host: Host): boolean {
  return plan.upgrade.nodes.length > 0 && hasBegun(plan, host, "runtime");
}

/** The order for one step, which is live on the hosts where it has run before. */
export function orderFor(
  { cluster, inspections, isBootstrapped }: Pick<Plan, "cluster" | "inspections" | "isBootstrapped">,
  hosts: readonly Host[],
  step: string,
): Order {
  return orderOf(hosts, {
    maxUnavailable: cluster.upgrade.maxUnavailable,
    isLive: (host) => isBootstrapped && hasBegun({ inspections }, host, step),
    isHealthy: ({ name }) => Boolean(factsOf(inspections, name)?.healthy),
  });
}

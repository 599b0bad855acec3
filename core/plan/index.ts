import { Refusal, configWarnings, nodesOf, type Cluster, type Host, type Problem } from "../config";
import { versionsOf, type Versions } from "../config/versions";
import { nodeChanges, settingChanges } from "./changes";
import { etcdProblems } from "./etcd";
import { factsOf, type Sightings } from "./facts";
import { checkHost, type Findings } from "./host-checks";
import { cloneProblems, ownershipProblem } from "./ownership";
import type { ClusterRecord } from "./record";

export * from "./facts";
export * from "./record";

export interface Plan {
  readonly cluster: Cluster;
  readonly clusterId: string;
  readonly record?: ClusterRecord;
  readonly sightings: Sightings;
  readonly versions: Versions;
  /** Whether etcd has been founded, so that it must never be again. */
  readonly founded: boolean;
  /** The nodes that this run lets in and waits for. */
  readonly joiners: readonly string[];
  readonly warnings: readonly Problem[];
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
  const problems = [
    ...(settled ? settingChanges(cluster, versions, settled) : []),
    ...(record ? nodeChanges(cluster, record) : []),
    ...findings.flatMap(({ faults }) => faults),
    ...cloneProblems(seen),
    ...(isAnyForeign ? [] : etcdProblems(cluster, sightings, founded)),
  ];
  if (problems.length > 0) throw new Refusal(problems);

  const joiners = nodesOf(cluster)
    .map((host) => host.name)
    .filter((name) => sightings.get(name)?.state !== "unreachable")
    // Until a run has recorded a node, nothing has seen it Ready.
    .filter((name) => !factsOf(sightings, name)?.joined || record?.nodes[name] === undefined);
  const warnings = [...configWarnings(cluster), ...findings.flatMap((finding) => finding.warnings)];
  return { cluster, clusterId, record, sightings, versions, founded, joiners, warnings };
}

import { gt, lt, minor, rsort } from "semver";
import { nodesOf, withRole, type Cluster, type Problem } from "../config";
import { VERSION_KEYS, minorOf, type Versions } from "../config/versions";
import type { EtcdChanges } from "./etcd";
import { allFacts, clusterNodes, factsOf, type Inspections } from "./facts";
import type { ImmutableSettings } from "./record";

const ROLLED = ["kubernetes", "etcd", "containerd"] as const;
/** The next minor of etcd cannot take over from an earlier release than these. */
const ETCD_GATES: Readonly<Record<string, string>> = { "3.5": "3.5.26", "3.6": "3.6.11" };

export interface Upgrade {
  /** Whether the cluster's own versions change, and not only those of a worker that catches up. */
  readonly isUnderWay: boolean;
  /** The nodes to drain, upgrade and uncordon. */
  readonly nodes: readonly string[];
}

function* versionProblems(wanted: Versions, immutable: ImmutableSettings, inspections: Inspections): Iterable<Problem> {
  for (const component of ROLLED) {
    const [where, was, target] = [VERSION_KEYS[component], immutable.versions[component], wanted[component]];
    // After an upgrade that stopped half way, hosts run newer versions than the record has.
    const onHosts = allFacts(inspections).flatMap(({ installed, immutable }) =>
      [installed[component], component === "kubernetes" ? immutable?.versions.kubernetes : undefined].filter(
        (each) => each !== undefined,
      ),
    );
    const [newest = was] = rsort([was, ...onHosts]);
    if (gt(newest, target)) {
      yield {
        where,
        what: `it is ${target}, but the cluster runs ${newest}, and cannot be downgraded`,
        fix: `Use "${newest}" or later`,
      };
    } else if (component !== "containerd" && minor(target) > minor(was) + 1) {
      const next = minorOf(was).replace(/\d+$/, `${minor(was) + 1}`);
      yield {
        where,
        what: `it is ${target}, but the cluster runs ${was}, and cannot skip a minor`,
        fix: `Upgrade to ${next} first`,
      };
    } else if (component === "etcd" && minor(target) > minor(was) && lt(was, ETCD_GATES[minorOf(was)] ?? was)) {
      yield {
        where,
        what: `it is ${target}, which cannot follow ${was}`,
        fix: `Upgrade to ${ETCD_GATES[minorOf(was)]} or a later ${minorOf(was)} first`,
      };
    }
  }
}

export function planUpgrade(
  cluster: Cluster,
  wanted: Versions,
  inspections: Inspections,
  immutable: ImmutableSettings | undefined,
  etcd: EtcdChanges,
): { changes: Upgrade; problems: Problem[] } {
  if (immutable === undefined) return { changes: { isUnderWay: false, nodes: [] }, problems: [] };
  const changed = ROLLED.filter((component) => wanted[component] !== immutable.versions[component]);
  const cordoned = (clusterNodes(inspections) ?? []).flatMap((node) =>
    node.cordoned === "by-slipway" ? node.name : [],
  );
  const nodes = nodesOf(cluster)
    .map(({ name }) => name)
    .filter((name) => {
      const facts = factsOf(inspections, name);
      const isBehind = (["kubernetes", "containerd"] as const).some(
        (part) => (facts?.installed[part] ?? wanted[part]) !== wanted[part],
      );
      return facts?.joined && (isBehind || cordoned.includes(name));
    });

  const problems = [...versionProblems(wanted, immutable, inspections)];
  const isNew = (name: string): boolean =>
    inspections.get(name)?.state !== "unreachable" && !factsOf(inspections, name)?.ownerFile;
  const newcomers = new Set([
    ...etcd.join,
    ...withRole(cluster, "control-plane")
      .map(({ name }) => name)
      .filter(isNew),
  ]);
  // Once an upgrade has begun it cannot be taken back, so it must not stand in the way of replacing a host that died.
  const hasBegun = allFacts(inspections).some((facts) =>
    changed.some((part) => [facts.installed[part], facts.immutable?.versions[part]].includes(wanted[part])),
  );
  if (changed[0] !== undefined && !hasBegun && newcomers.size > 0 && problems.length === 0) {
    problems.push({
      where: VERSION_KEYS[changed[0]],
      what: `it changes from ${immutable.versions[changed[0]]} in the run that adds ${[...newcomers].join(", ")}`,
      fix: "Add control planes and etcd members in one run, and upgrade in the next",
    });
  }
  const hasOwnEtcd = withRole(cluster, "etcd").length > 0;
  const isAnyAway = withRole(cluster, "etcd").some(({ name }) => inspections.get(name)?.state === "unreachable");
  if (changed[0] !== undefined && !hasBegun && hasOwnEtcd && !isAnyAway && !etcd.contact && problems.length === 0) {
    problems.push({
      where: VERSION_KEYS[changed[0]],
      what: `it changes from ${immutable.versions[changed[0]]} while etcd is not healthy, so no snapshot can be taken first`,
      fix: "Keep that version until slipway status says that the cluster is healthy",
    });
  }
  return { changes: { isUnderWay: changed.length > 0, nodes }, problems };
}

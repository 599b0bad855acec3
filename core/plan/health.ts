import { nodesOf, type Cluster, type Role } from "../config";
import { addonHealthOf, type AddonHealth } from "./addon-health";
import { etcdFaults } from "./etcd";
import { ailmentsOf } from "./host-checks";
import { allFacts, clusterNodes, factsOf, type ClusterNode, type Member, type Inspections } from "./facts";

export interface HostHealth {
  readonly name: string;
  readonly address: string;
  readonly roles: readonly Role[];
  readonly reachable: boolean;
  readonly node?: Omit<ClusterNode, "name" | "ours">;
  readonly versions: Readonly<Record<string, string>>;
  /** When each certificate ends, by its file. */
  readonly certificates: Readonly<Record<string, string>>;
}

/** What `slipway status --json` prints. */
export interface Health {
  readonly healthy: boolean;
  readonly problems: readonly string[];
  readonly hosts: readonly HostHealth[];
  readonly etcd: readonly Member[];
  readonly addons: readonly AddonHealth[];
  readonly lastBackup: string | null;
}

const dateOf = (time: number): string => new Date(time).toISOString();

function* problemsOf(cluster: Cluster, inspections: Inspections, now: number): Iterable<string> {
  for (const host of cluster.hosts) {
    const [name, inspection] = [host.name, inspections.get(host.name)];
    if (inspection?.state === "unreachable") yield `${name}: ${inspection.what}`;
    if (inspection?.state !== "seen") continue;
    const { ownerFile, healthy, steps, certificates } = inspection.facts;
    if (!ownerFile) yield `${name}: nothing is installed on it`;
    if (!healthy) yield `${name}: its etcd member or API server is not healthy`;
    const stopped = Object.values(steps).flatMap(({ drift }) =>
      drift.filter((line) => / (is not running|keeps crashing)$/.test(line)),
    );
    yield* stopped.map((line) => `${name}: ${line}`);
    yield* ailmentsOf(host, inspection.facts).map(({ what }) => `${name}: ${what}`);
    for (const [path, end] of Object.entries(certificates)) if (end < now) yield `${name}: ${path} has expired`;
  }
  yield* etcdFaults(inspections).map(({ where, what, fix }) => `${where}: ${what}. ${fix}`);
  const nodes = clusterNodes(inspections);
  if (nodes === undefined) return yield "no API server answers";
  for (const { name } of nodesOf(cluster)) {
    if (!nodes.find((node) => node.name === name)?.ready) yield `${name}: its node is not Ready`;
  }
}

export function healthOf(cluster: Cluster, inspections: Inspections, now: number): Health {
  const etcd = allFacts(inspections).find((facts) => facts.etcdMembers)?.etcdMembers ?? [];
  const ailing = etcd.filter((member) => !member.healthy || member.learner);
  const ofAddons = addonHealthOf(cluster, inspections);
  const problems = [
    ...problemsOf(cluster, inspections, now),
    ...ailing.map(({ name, address }) => `etcd: the member ${name ?? address} does not vote`),
    ...ofAddons.problems,
  ];
  const backups = allFacts(inspections).flatMap((facts) => facts.lastBackup ?? []);
  const hosts = cluster.hosts.map(({ name, address, roles }): HostHealth => {
    const facts = factsOf(inspections, name);
    const node = clusterNodes(inspections)?.find((each) => each.name === name);
    return {
      ...{ name, address, roles, reachable: facts !== undefined },
      node: node && { ready: node.ready, version: node.version, cordoned: node.cordoned },
      versions: facts?.installed ?? {},
      certificates: Object.fromEntries(
        Object.entries(facts?.certificates ?? {}).map(([path, end]) => [path, dateOf(end)]),
      ),
    };
  });
  return {
    healthy: problems.length === 0,
    problems,
    hosts,
    etcd,
    addons: ofAddons.addons,
    lastBackup: backups.length > 0 ? dateOf(Math.max(...backups)) : null,
  };
}

import { nodesOf, type Cluster, type Host, type Role } from "../config";
import { addonHealthOf, type AddonHealth } from "./addon-health";
import { etcdFaults } from "./etcd";
import { lineOf, type Finding } from "./finding";
import { ailmentsOf } from "./host-checks";
import { allFacts, clusterNodes, factsOf, type ClusterNode, type Facts, type Member, type Inspections } from "./facts";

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
  /** The same problems, with their causes and what to do next. */
  readonly findings: readonly Finding[];
  readonly hosts: readonly HostHealth[];
  readonly etcd: readonly Member[];
  readonly addons: readonly AddonHealth[];
  readonly lastBackup: string | null;
}

export const verdictOf = (findings: readonly Finding[]): Pick<Health, "healthy" | "problems" | "findings"> => ({
  healthy: findings.length === 0,
  problems: findings.map(lineOf),
  findings,
});

const dateOf = (time: number): string => new Date(time).toISOString();

function* ofHost(host: Host, facts: Facts, now: number): Iterable<Finding> {
  const [where, { ownerFile, healthy, steps, certificates, etcdMembers, silentPrograms }] = [host.name, facts];
  const inLog = (program: string, what: string): Finding => ({
    where,
    what,
    program,
    next: `slipway logs ${where} ${program}`,
  });
  if (!ownerFile) yield { where, what: "nothing is installed on it", next: "slipway up" };
  yield* ailmentsOf(host, facts).map(({ what, fix }) => ({ where, what, next: fix }));
  for (const line of Object.values(steps).flatMap(({ drift }) => drift)) {
    const [, unit] = /^(\S+) (is not running|keeps crashing)$/.exec(line) ?? [];
    if (unit !== undefined)
      yield {
        ...inLog(unit.replace(/\.service$/, ""), line),
        next: `slipway logs ${where} ${unit.replace(/\.\w+$/, "")}, and slipway up to repair it`,
      };
  }
  if (!healthy)
    yield inLog(
      host.roles.includes("etcd") && !etcdMembers ? "etcd" : "kube-apiserver",
      "its etcd member or API server is not healthy",
    );
  yield* silentPrograms.map((program) => inLog(program, `its ${program} does not answer`));
  for (const [path, end] of Object.entries(certificates))
    if (end < now) yield { where, what: `${path} has expired`, next: "slipway up" };
}

function* findingsOf(cluster: Cluster, inspections: Inspections, now: number): Iterable<Finding> {
  for (const host of cluster.hosts) {
    const inspection = inspections.get(host.name);
    if (inspection?.state === "unreachable") yield { where: host.name, what: inspection.what, next: inspection.fix };
    if (inspection?.state === "seen") yield* ofHost(host, inspection.facts, now);
  }
  yield* etcdFaults(inspections).map(({ where, what, fix }) => ({ where, what, next: fix }));
  const nodes = clusterNodes(inspections);
  if (nodes === undefined)
    return yield {
      what: "no API server answers",
      next: "Mend the hosts above, or see slipway restore if etcd is lost",
    };
  for (const { name: where } of nodesOf(cluster).filter(
    ({ name }) => !nodes.find((node) => node.name === name)?.ready,
  )) {
    const facts = factsOf(inspections, where);
    const cause = facts === undefined ? "the host is away" : facts.reachesApi ? undefined : "it reaches no API server";
    yield { where, what: "its node is not Ready", cause, program: "node", next: `slipway logs ${where} kubelet` };
  }
}

export function healthOf(cluster: Cluster, inspections: Inspections, now: number): Health {
  const etcd = allFacts(inspections).find((facts) => facts.etcdMembers)?.etcdMembers ?? [];
  const ailing = etcd.filter((member) => !member.healthy || member.learner);
  const ofAddons = addonHealthOf(cluster, inspections);
  const findings = [
    ...findingsOf(cluster, inspections, now),
    ...ailing.map(({ name, address }) => ({
      where: "etcd",
      what: `the member ${name ?? address} does not vote`,
      next: `slipway logs ${name ?? "NODE"} etcd`,
    })),
    ...ofAddons.findings,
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
    ...verdictOf(findings),
    hosts,
    etcd,
    addons: ofAddons.addons,
    lastBackup: backups.length > 0 ? dateOf(Math.max(...backups)) : null,
  };
}

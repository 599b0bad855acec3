import { withRole, type Cluster, type Host, type Problem } from "../config";
import { allFacts, factsOf, type Member, type Inspections } from "./facts";
import type { ClusterRecord } from "./record";
import { unitFlags } from "./setting-changes";

export interface EtcdChanges {
  /** A healthy member that stays, and through which the membership is changed. */
  readonly contact?: string;
  /** The addresses of the members to remove, in the order that keeps a quorum. */
  readonly evict: readonly string[];
  /** The addresses of healthy members that an API server beside them uses, and that go once it uses the others. */
  readonly evictLast: readonly string[];
  /** The hosts that join as learners, one after the other. */
  readonly join: readonly string[];
  /** The host that starts etcd again from the snapshot that `slipway restore` left there. */
  readonly seed?: string;
}

interface Outcome {
  readonly changes: EtcdChanges;
  readonly problems: readonly Problem[];
}

export const NO_CHANGES: EtcdChanges = { evict: [], evictLast: [], join: [] };
const RESTORE = "or use slipway restore";
const refusal = (what: string, fix: string): Outcome => ({
  changes: NO_CHANGES,
  problems: [{ where: "etcd", what, fix }],
});
const nameOf = ({ name, address }: Member): string => name ?? address;

export const quorumOf = (voters: number): number => Math.floor(voters / 2) + 1;

export function initialCluster(members: readonly Host[]): string {
  return members.map(({ name, address }) => `${name}=https://${address}:2380`).join(",");
}

function bootstrapping(wanted: readonly Host[], inspections: Inspections): Outcome {
  const begun = wanted
    .map(({ name }) => factsOf(inspections, name))
    .find((facts) => facts?.etcdHasData && facts.etcdInitialCluster !== initialCluster(wanted));
  return begun?.etcdInitialCluster === undefined
    ? { changes: NO_CHANGES, problems: [] }
    : refusal(`its bootstrap began as ${begun.etcdInitialCluster}`, "Give the etcd role to exactly those hosts");
}

/** No member is healthy. A run may repair the members that there are, but cannot change who they are. */
function withoutQuorum(wanted: readonly Host[], inspections: Inspections, record?: ClusterRecord): Outcome {
  const empty = wanted.map(({ name }) => name).filter((name) => !factsOf(inspections, name)?.etcdHasData);
  const seed = wanted.find(({ name }) => factsOf(inspections, name)?.etcdSeed)?.name;
  if (seed !== undefined && wanted.every(({ name }) => name === seed || empty.includes(name))) {
    return { changes: { ...NO_CHANGES, seed, join: empty.filter((name) => name !== seed) }, problems: [] };
  }
  const recorded = Object.entries(record?.nodes ?? {}).flatMap(([name, { roles }]) =>
    roles.includes("etcd") ? name : [],
  );
  // Members that have left the stack file are not inspected, so the quorum may rest on them.
  if (record && !wanted.some(({ name }) => recorded.includes(name))) {
    return refusal(
      `this would remove ${recorded.join(", ")}, and so every member that has its data`,
      `Add the new members in one run and remove the old in the next, ${RESTORE}`,
    );
  }
  if (record && recorded.sort().join() !== wanted.map(({ name }) => name).join()) {
    return refusal(
      `it has no quorum, so its members must stay ${recorded.join(", ")}`,
      `Bring enough of them back, ${RESTORE}`,
    );
  }
  if (wanted.length - empty.length < quorumOf(wanted.length)) {
    return refusal(`it has no quorum, and there is no data on ${empty.join(", ")}`, `Bring the data back, ${RESTORE}`);
  }
  return { changes: { ...NO_CHANGES, join: empty }, problems: [] };
}

function reconcile(cluster: Cluster, inspections: Inspections, members: readonly Member[]): Outcome {
  const wanted = withRole(cluster, "etcd");
  const hostOf = ({ address }: Member): Host | undefined => wanted.find((host) => host.address === address);
  const hasData = (host: Host): boolean => factsOf(inspections, host.name)?.etcdHasData ?? false;
  // An etcd member that has lost its data could vote twice in one term, so it is removed and added again.
  const goes = (member: Member): boolean => {
    const host = hostOf(member);
    return host === undefined || (member.name !== undefined && !hasData(host));
  };
  const voters = members.filter((member) => !member.learner);
  const staying = voters.filter((member) => !goes(member));
  const leaving = voters.filter((member) => hostOf(member) === undefined);
  const evict = members.filter(goes).sort((one, other) => Number(one.healthy) - Number(other.healthy));
  const contact = staying.map(hostOf).find((host) => host && factsOf(inspections, host.name)?.etcdMembers)?.name;

  if (leaving.length > Math.max(1, voters.length - quorumOf(voters.length)) || contact === undefined) {
    const what = `removing ${leaving.map(nameOf).join(", ")} at once would lose the quorum of ${voters.map(nameOf).join(", ")}`;
    return refusal(what, "Remove one member per run, and add new ones before the last one goes");
  }
  const ailing = staying.filter((member) => !member.healthy);
  if (evict.length > 0 && staying.length - ailing.length < quorumOf(staying.length)) {
    const what = `without ${evict.map(nameOf).join(", ")} it would lose its quorum, as ${ailing.map(nameOf).join(", ")} is not healthy`;
    return refusal(what, "Repair or remove the unhealthy member first");
  }
  const join = wanted.filter((host) => !staying.some(({ address }) => address === host.address));
  // etcd takes one learner at a time, so one that an earlier run left is finished first.
  const isListed = (host: Host): number =>
    Number(members.some((member) => member.address === host.address && !goes(member)));
  join.sort((one, other) => isListed(other) - isListed(one));
  const isInUse = (member: Member): boolean =>
    member.healthy &&
    hostOf(member) === undefined &&
    withRole(cluster, "control-plane").some(({ address }) => address === member.address);
  const addressesOf = (last: boolean): string[] =>
    evict.flatMap((member) => (isInUse(member) === last ? member.address : []));
  return {
    changes: { contact, evict: addressesOf(false), evictLast: addressesOf(true), join: join.map(({ name }) => name) },
    problems: [],
  };
}

const memberLists = (inspections: Inspections): (readonly Member[])[] =>
  allFacts(inspections).flatMap(({ etcdMembers }) => (etcdMembers ? [etcdMembers] : []));

/** What no run can repair, and what `status` therefore reports too. */
export function etcdFaults(inspections: Inspections): Problem[] {
  const alarm = allFacts(inspections).find((facts) => facts.etcdAlarm)?.etcdAlarm;
  if (alarm !== undefined) {
    const fix = alarm === "NOSPACE" ? "Run slipway etcd defragment" : "Use slipway restore";
    return [{ where: "etcd", what: `it has the alarm ${alarm}, and takes no writes`, fix }];
  }
  const views = new Set(memberLists(inspections).map((list) => list.map(nameOf).join(", ")));
  if (views.size <= 1) return [];
  const what = `its members disagree on who they are (${[...views].join("; ")})`;
  return [
    { where: "etcd", what, fix: "Try again in a minute. After a restore, stop etcd on the hosts that missed it" },
  ];
}

/** That is the only way out for an etcd whose live data fills its quota, so its alarm must not stop such a run. */
function raisesQuota({ etcd }: Cluster, inspections: Inspections): boolean {
  const facts = allFacts(inspections);
  if (!facts.some(({ etcdAlarm }) => etcdAlarm === "NOSPACE")) return false;
  const quotas = facts.flatMap(({ files }) => {
    const unit = files["/etc/systemd/system/etcd.service"]?.text;
    return unit === undefined ? [] : Number(unitFlags(unit).get("--quota-backend-bytes")) || 2 * 2 ** 30;
  });
  return quotas.some((quota) => quota < Number(etcd.extraArgs["quota-backend-bytes"]));
}

/** etcd is bootstrapped once. Doing it again would give an empty cluster in the place of the user's. */
export function planEtcd(
  cluster: Cluster,
  inspections: Inspections,
  isBootstrapped: boolean,
  record?: ClusterRecord,
): Outcome {
  const wanted = withRole(cluster, "etcd");
  // An unreachable member is refused already, and nothing can be said of its data.
  if (wanted.length === 0 || wanted.some(({ name }) => inspections.get(name)?.state === "unreachable")) {
    return { changes: NO_CHANGES, problems: [] };
  }
  if (!isBootstrapped) return bootstrapping(wanted, inspections);
  const problems = raisesQuota(cluster, inspections) ? [] : etcdFaults(inspections);
  if (problems.length > 0) return { changes: NO_CHANGES, problems };
  const lists = memberLists(inspections);
  return lists[0] ? reconcile(cluster, inspections, lists[0]) : withoutQuorum(wanted, inspections, record);
}

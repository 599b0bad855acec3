import * as pulumi from "@pulumi/pulumi";
import { ClusterIdentity, Hosts } from "../components";
import { Bundle } from "../core/supply/bundle";
import type { Vault } from "../components/operations";
import { askForFlannelSums } from "../components/kubernetes/network/flannel/sums";
import { stackProblems } from "./checks";
import { ifKnown } from "../components/outputs";
import { nodesOf, refuse, refuseIfAny, withRole, type Cluster } from "../core/config";
import { versionsOf } from "../core/config/versions";
import { inspect } from "../core/inspect";
import { inspectOnceBooted } from "../core/inspect/first-boot";
import type { Route } from "../core/inspect/login";
import { drainable, unmanagedPodProblems } from "../core/inspect/unmanaged-pods";
import { hostFindings, issuersOf, planCluster, recordOf, type ClusterRecord } from "../core/plan";
import { identityProblems } from "../core/plan/keys";
import { withoutOldHostKeys } from "../core/plan/vm-ownership";
import { prepareApplications, type PreparedApplications } from "./applications";
import { checkedRoutes, lastOutputs, warn, type Known, type Machines } from "./site";

export type MachineProvider = (
  name: string,
  cluster: Cluster,
  known: Known,
) => Machines<Cluster> | Promise<Machines<Cluster>>;

export interface Surveyed {
  readonly identity: ClusterIdentity;
  readonly hosts: Hosts;
  readonly record: pulumi.Output<ClusterRecord>;
  readonly sshKey?: string;
  readonly applications?: PreparedApplications;
  /** As the last successful run left it. */
  readonly vault?: Vault;
}

/** With etcd gone no plan can stand, but a restore needs machines. The run then fails, so Pulumi deletes nothing. */
async function makeRoomForRestore(
  { cluster, declare }: Machines<Cluster>,
  routes: ReadonlyMap<string, Route>,
): Promise<never> {
  const what = "the VMs of all its members were deleted";
  if (pulumi.runtime.isDryRun()) {
    refuse("etcd", what, "Run pulumi up --skip-preview, which only makes the VMs again, and then slipway restore");
  }
  await ifKnown(pulumi.all([...declare().ready.values()]));
  const members = withRole(cluster, "etcd");
  await Promise.all(members.map((host) => inspectOnceBooted(cluster, host, routes.get(host.name) as Route)));
  return refuse("etcd", `${what}, and the new ones are empty`, "Run slipway restore, and then pulumi up");
}

/** Inspects the hosts and plans the run. Nothing that touches a host is declared unless the plan stands. */
export async function survey(name: string, given: Cluster, provider?: MachineProvider): Promise<Surveyed> {
  const identity = new ClusterIdentity(name);
  const [clusterId, { last, vault }] = await Promise.all([
    identity.clusterId(),
    lastOutputs<ClusterRecord>(name, "kubernetes"),
  ]);
  refuseIfAny(identityProblems(clusterId, last));
  const machines = await provider?.(name, given, { identity, clusterId, record: last });
  const { cluster: adapted = given, absent = new Set<string>(), vms, sshKey } = machines ?? {};
  refuseIfAny(stackProblems(adapted, last?.versions));
  const bundle = adapted.downloads.bundle === undefined ? undefined : await Bundle.open(adapted.downloads.bundle);
  const chosen = last === undefined && bundle !== undefined ? bundle.withOwnVersions(adapted) : adapted;
  const cluster = bundle?.supply({ cluster: chosen, versions: versionsOf(chosen, last?.versions) }) ?? chosen;
  const nodes = nodesOf(cluster).map((host) => ({
    ...host,
    isWorker: host.roles.includes("worker") && host.taints.length === 0,
  }));
  const applications = await prepareApplications(cluster, {
    nodes,
    kubernetesVersion: cluster.kubernetes.version,
    bundle,
    last,
  });

  const { inspections, routes } = await inspect(
    cluster,
    last && vms ? withoutOldHostKeys(last, vms.places) : last,
    absent,
  );
  const members = withRole(cluster, "etcd");
  if (last && machines?.vms && members.length > 0 && members.every((host) => absent.has(host.name))) {
    await makeRoomForRestore(machines, routes);
  }
  const plan = planCluster(cluster, clusterId, last, inspections);
  const evicted =
    plan.rotation?.switched === false
      ? nodes.map((node) => node.name)
      : [...drainable(cluster, plan.upgrade.nodes), ...plan.departures.nodes];
  refuseIfAny(await unmanagedPodProblems(cluster, evicted, inspections, (host) => routes.get(host)));
  const ofBundle = bundle?.findings(inspections);
  refuseIfAny(ofBundle?.faults ?? []);
  const flannel = await askForFlannelSums(plan);
  warn([...(vms?.warnings ?? []), ...plan.warnings, ...flannel.warnings, ...(ofBundle?.warnings ?? [])]);

  const checked = checkedRoutes({ cluster, absent }, machines?.declare().ready, routes, (host, inspection) =>
    hostFindings(cluster, host, clusterId, new Map([[host.name, inspection]])),
  );
  const hosts = new Hosts(name, { plan: { ...plan, publishedSums: flannel.sums }, routes, machines: checked });
  const pinnedRoutes = Object.fromEntries(cluster.hosts.map((host) => [host.name, hosts.pinnedRouteOf(host)]));
  const record = pulumi.output(pinnedRoutes).apply((known) => ({
    ...recordOf(cluster, clusterId, plan.versions, (node) => ({
      hostKey: known[node]?.hostKey ?? "",
      jumpKey: known[node]?.proxy?.hostKey,
      vm: vms?.places.get(node),
    })),
    issuers: issuersOf(cluster, last),
    birthSettings: vms?.birthSettings,
    applications: applications.record,
  }));
  return { identity, hosts, record, sshKey, applications, vault: vault as Vault | undefined };
}

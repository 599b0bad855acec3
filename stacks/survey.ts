/** The first half of the runbook for Kubernetes: all that can refuse a run, and then the claim of the hosts. */
import * as pulumi from "@pulumi/pulumi";
import { Hosts, PkiAuthority, stepsOf, type ClusterIdentity } from "../components";
import { applicationActions } from "../components/applications/actions";
import { removalsOf } from "../components/hosts/actions";
import type { ClusterSteps } from "../components/hosts/step";
import { kubernetesActions } from "../components/kubernetes/actions";
import { askForFlannelSums } from "../components/kubernetes/network/flannel/sums";
import type { RetainedSecrets } from "../components/operations";
import { ifKnown } from "../components/outputs";
import { clusterKeysOf } from "../components/pki/keys";
import { storedResources } from "../components/state";
import { nodesOf, refuse, refuseIfAny, withRole, type Cluster } from "../core/config";
import { addonsOf, newAddons } from "../core/config/addons";
import { versionsOf } from "../core/config/versions";
import type { Survey } from "../core/inspect";
import { localVolumeProblems, newAddonProblems } from "../core/inspect/addons";
import { getterOf } from "../core/inspect/kubectl";
import { inspectOnceBooted } from "../core/inspect/first-boot";
import type { Route } from "../core/inspect/login";
import { drainable, unmanagedPodProblems } from "../core/inspect/unmanaged-pods";
import { hostFindings, issuersOf, planCluster, recordOf, type ClusterRecord, type Plan } from "../core/plan";
import { twinProblems, withoutTwins } from "../core/plan/addons";
import { keyProblems } from "../core/plan/keys";
import { vmActions } from "../core/plan/operation-actions";
import type { VmPlan } from "../core/plan/vms";
import { Bundle } from "../core/supply/bundle";
import { announce } from "./announce";
import { prepareApplications, type PreparedApplications } from "./applications";
import { stackProblems } from "./checks";
import { checkedRoutes, inspectHosts } from "./inspection";
import { recall } from "./last-run";
import { machineProviderOf } from "./providers";
import { warn, type Context, type Machines } from "./site";
import { planStateCopy, type StateCopyPlan } from "./state-copy";

export interface Surveyed extends Pick<Context, "opts"> {
  readonly identity: ClusterIdentity;
  readonly pki: PkiAuthority;
  readonly hosts: Hosts;
  readonly record: pulumi.Output<ClusterRecord>;
  readonly sshKey?: string;
  readonly stateCopy?: StateCopyPlan;
  readonly applications?: PreparedApplications;
  /** As the last successful run left them. */
  readonly retained?: RetainedSecrets;
}

/** A new cluster takes the versions that its bundle has, and every cluster takes its files from there. */
async function withBundle(given: Cluster, last?: ClusterRecord): Promise<{ cluster: Cluster; bundle?: Bundle }> {
  if (given.downloads.bundle === undefined) return { cluster: given };
  const bundle = await Bundle.open(given.downloads.bundle);
  const chosen = bundle.withOwnCrictl(last === undefined ? bundle.withOwnVersions(given) : given);
  const cluster = bundle.withOwnAddons(chosen, last?.versions);
  return { bundle, cluster: bundle.supply({ cluster, versions: versionsOf(cluster, last?.versions) }) };
}

function prepareApplicationsOf(cluster: Cluster, last?: ClusterRecord, bundle?: Bundle): Promise<PreparedApplications> {
  const nodes = nodesOf(cluster).map((host) => ({
    ...host,
    isWorker: host.roles.includes("worker") && host.taints.length === 0,
  }));
  return prepareApplications(cluster, { nodes, kubernetesVersion: cluster.kubernetes.version, bundle, last });
}

/** A module and an add-on must not do the same job. */
function besideModules(given: Cluster, { prepared }: PreparedApplications, last?: ClusterRecord): Cluster {
  const objects = prepared?.modules.flatMap((module) => module.objects) ?? [];
  const added = newAddons({ cluster: given, versions: versionsOf(given, last?.versions) }, last?.versions);
  const cluster = withoutTwins(given, added, objects);
  const all = addonsOf({ cluster, versions: versionsOf(cluster, last?.versions) });
  refuseIfAny(twinProblems(cluster, all, objects, "a module"));
  return cluster;
}

/** With etcd gone no plan can stand, but a restore needs machines. The run then fails, so Pulumi deletes nothing. */
async function remakeLostMembers({ cluster, absent, declare }: Machines<Cluster>, { routes }: Survey): Promise<void> {
  const members = withRole(cluster, "etcd");
  if (members.length === 0 || !members.every((host) => absent.has(host.name))) return;
  const what = "the VMs of all its members were deleted";
  if (pulumi.runtime.isDryRun()) {
    refuse("etcd", what, "Run pulumi up --skip-preview, which only makes the VMs again, and then slipway restore");
  }
  await ifKnown(pulumi.all([...declare().ready.values()]));
  await Promise.all(members.map((host) => inspectOnceBooted(cluster, host, routes.get(host.name) as Route)));
  refuse("etcd", `${what}, and the new ones are empty`, "Run slipway restore, and then pulumi up");
}

/** The checks of a plan that need more than the hosts' facts: the cluster's objects, the bundle, and Flannel's checksums. */
async function completed(plan: Plan, { routes }: Survey, bundle?: Bundle): Promise<Plan> {
  const { cluster, inspections, rotation, upgrade, departures } = plan;
  const evicted =
    rotation?.switched === false
      ? nodesOf(cluster).map(({ name }) => name)
      : [...drainable(cluster, upgrade.nodes), ...departures.nodes];
  const get = getterOf(cluster, inspections, (host) => routes.get(host));
  refuseIfAny([
    ...(await unmanagedPodProblems(cluster, evicted, inspections, get)),
    ...(await localVolumeProblems(plan, get)),
    ...(await newAddonProblems(plan, get)),
  ]);
  const ofBundle = bundle?.findings(inspections);
  refuseIfAny(ofBundle?.faults ?? []);
  const flannel = await askForFlannelSums(plan);
  const warnings = [...plan.warnings, ...flannel.warnings, ...(ofBundle?.warnings ?? [])];
  return { ...plan, warnings, publishedSums: flannel.sums };
}

function nextRecord(hosts: Hosts, applications: PreparedApplications, vms?: VmPlan): pulumi.Output<ClusterRecord> {
  const { cluster, clusterId, versions, record: last } = hosts.plan;
  const routes = Object.fromEntries(cluster.hosts.map((host) => [host.name, hosts.pinnedRouteOf(host)]));
  return pulumi.output(routes).apply((known) => ({
    ...recordOf(cluster, clusterId, versions, (node) => ({
      hostKey: known[node]?.hostKey ?? "",
      jumpKey: known[node]?.proxy?.hostKey,
      vm: vms?.places.get(node),
    })),
    issuers: issuersOf(cluster, last),
    birthSettings: vms?.birthSettings,
    offlineVms: vms?.offlineVms,
    applications: applications.record,
  }));
}

async function announcePlan(
  name: string,
  plan: Plan,
  steps: ClusterSteps,
  { applications, vms, stateCopy }: { applications: PreparedApplications; vms?: VmPlan; stateCopy?: StateCopyPlan },
): Promise<void> {
  const [own, onTop] = [await kubernetesActions(name, plan, steps), await applicationActions(name, applications)];
  announce(name, {
    hosts: plan.cluster.hosts.map((host) => host.name),
    stages: [
      vmActions(vms),
      ...own.stages,
      stateCopy?.actions ?? [],
      ...onTop.stages,
      await removalsOf(name, plan, vms),
    ],
    api: own.api,
    notes: [...own.notes, ...onTop.notes],
  });
}

/** Nothing that touches a host is declared unless the plan stands. */
export async function survey(
  name: string,
  given: Cluster,
  provider = machineProviderOf(given),
  context: Context = {},
): Promise<Surveyed> {
  // 1. Load the last run's record. Step 6 needs the state too, which is read in the meantime.
  void storedResources();
  const known = await recall<ClusterRecord>(name, given, "kubernetes", context);
  const { identity, clusterId, record: last, opts } = known;
  const retained = known.retained as RetainedSecrets | undefined;

  // 2. Ask the provider which machines exist, and read the bundle and the modules.
  const machines = await provider?.(name, given, known);
  const { cluster: withLogins = given, absent = new Set<string>(), vms, sshKey } = machines ?? {};
  refuseIfAny(stackProblems(withLogins, last?.versions));
  const { cluster: supplied, bundle } = await withBundle(withLogins, last);
  const applications = await prepareApplicationsOf(supplied, last, bundle);
  const cluster = besideModules(supplied, applications, last);

  // 3. Inspect the hosts.
  const found = await inspectHosts({ cluster, absent, vms }, last, context);
  if (last && machines?.vms) await remakeLostMembers(machines, found);

  // 4. Plan.
  const plan = await completed(planCluster(cluster, clusterId, last, found.inspections), found, bundle);
  warn([...(vms?.warnings ?? []), ...plan.warnings]);

  // 5. Make the keys, or see that they are still the cluster's.
  const pki = new PkiAuthority(name, { cluster }, opts);
  refuseIfAny(keyProblems(plan, await pki.clusterKeys(), retained && clusterKeysOf(retained.keys)));

  // 6. Say what the run will do.
  const steps = stepsOf(plan, identity, pki);
  const stateCopy = await planStateCopy(name, plan, identity, context.args);
  await announcePlan(name, plan, steps, { applications, vms, stateCopy });

  // 7. Make the machines, claim the hosts, and send them their scripts.
  const checked = checkedRoutes({ cluster, absent }, machines?.declare().ready, found.routes, (host, inspection) =>
    hostFindings(cluster, host, clusterId, new Map([[host.name, inspection]])),
  );
  // Hosts refuse a destroy in the middle of a takeover, and Pulumi must then not have deleted the identity that they know.
  const sourcesOf = (host: string): pulumi.Output<unknown>[] => [
    ...(context.sourcesOf?.(host) ?? []),
    ...(cluster.takeOver ? [identity.snapshotKey] : []),
  ];
  const hosts = new Hosts(name, { plan, steps, routes: found.routes, machines: checked, sourcesOf }, opts);
  return {
    identity,
    pki,
    hosts,
    record: nextRecord(hosts, applications, vms),
    sshKey,
    applications,
    stateCopy,
    retained,
    opts,
  };
}

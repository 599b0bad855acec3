import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { allConfig } from "@pulumi/pulumi/runtime/config";
import { ClusterIdentity, Hosts } from "../components";
import type { Vault } from "../components/errands";
import { downloadProblems } from "../components/steps/download-checks";
import { ifKnown } from "../components/steps/known";
import { Refusal, describe, loadCluster, refuse, withRole, type Cluster, type Host } from "../core/config";
import { readStackFile } from "../core/config/stack-file";
import { versionsOf } from "../core/config/versions";
import { inspect, pinned } from "../core/inspect";
import { inspectOnceBooted } from "../core/inspect/first-boot";
import type { Route } from "../core/inspect/login";
import { hostFindings, planCluster, readRecord, recordOf, type ClusterRecord, type Plan } from "../core/plan";
import { withoutOldHostKeys } from "../core/plan/vm-ownership";
import type { VmPlan } from "../core/plan/vms";
import { runErrorOf } from "./refusal";

/** What the maker of a stack's machines has found. */
export interface Machines {
  /** With the logins, and whatever else the provider decides. */
  readonly cluster: Cluster;
  /** The names of the hosts that it has yet to make. */
  readonly absent: ReadonlySet<string>;
  readonly vms?: VmPlan;
  /** The key that it made to log in with. */
  readonly sshKey?: string;
  /** Declares the machines. Each output resolves once its machine has been started. */
  declare(): ReadonlyMap<string, pulumi.Output<unknown>>;
}

export type MachineProvider = (
  name: string,
  cluster: Cluster,
  known: { readonly identity: ClusterIdentity; readonly clusterId: string; readonly record?: ClusterRecord },
) => Machines | Promise<Machines>;

export interface Surveyed {
  readonly identity: ClusterIdentity;
  readonly hosts: Hosts;
  readonly record: pulumi.Output<ClusterRecord>;
  readonly sshKey?: string;
  /** As the last successful run left it. */
  readonly vault?: Vault;
}

/** Some mistakes show only in the file's text, so it is read too where it has its usual name. */
export function loadStack(): Cluster {
  const file = `Pulumi.${pulumi.getStack()}.yaml`;
  return loadCluster(allConfig(), process.cwd(), existsSync(file) ? readStackFile(file).problems : []);
}

async function lastOutputs(name: string): Promise<{ last?: ClusterRecord; vault?: Vault }> {
  const self = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const outputs = new pulumi.StackReference(`${name}-record`, { name: self });
  const read = async (output: string): Promise<unknown> => {
    const { value, secretValue } = await outputs.getOutputDetails(output);
    return value ?? secretValue ?? undefined;
  };
  return { last: readRecord(await read("record")), vault: (await read("vault")) as Vault | undefined };
}

async function checkNewMachine({ cluster, clusterId }: Plan, host: Host, route: Route): Promise<Route> {
  void pulumi.log.info(`${host.name}: waiting for its first boot`);
  const sighting = await inspectOnceBooted(cluster, host, route);
  const { faults, warnings } = hostFindings(cluster, host, clusterId, new Map([[host.name, sighting]]));
  for (const warning of warnings) void pulumi.log.warn(describe(warning));
  if (faults.length > 0) throw runErrorOf(new Refusal(faults));
  return pinned(route, sighting);
}

/** With etcd gone no plan can stand, but a restore needs machines. The run then fails, so Pulumi deletes nothing. */
async function makeRoomForRestore({ cluster, declare }: Machines, routes: ReadonlyMap<string, Route>): Promise<never> {
  const what = "the VMs of all its members were deleted";
  if (pulumi.runtime.isDryRun()) {
    refuse("etcd", what, "Run pulumi up --skip-preview, which only makes the VMs again, and then slipway restore");
  }
  await ifKnown(pulumi.all([...declare().values()]));
  for (const host of withRole(cluster, "etcd")) {
    const route = routes.get(host.name);
    if (route !== undefined) await inspectOnceBooted(cluster, host, route);
  }
  return refuse("etcd", `${what}, and the new ones are empty`, "Run slipway restore, and then pulumi up");
}

/** Inspects the hosts and plans the run. Nothing that touches a host is declared unless the plan stands. */
export async function survey(name: string, given: Cluster, provider?: MachineProvider): Promise<Surveyed> {
  const identity = new ClusterIdentity(name);
  const [clusterId, { last, vault }] = await Promise.all([identity.clusterId(), lastOutputs(name)]);
  const machines = await provider?.(name, given, { identity, clusterId, record: last });
  const { cluster = given, absent = new Set<string>(), vms, sshKey } = machines ?? {};
  const problems = downloadProblems(cluster, versionsOf(cluster, last?.versions));
  if (problems.length > 0) throw new Refusal(problems);

  const { sightings, routes } = await inspect(
    cluster,
    last && vms ? withoutOldHostKeys(last, vms.places) : last,
    absent,
  );
  const members = withRole(cluster, "etcd");
  if (last && machines?.vms && members.length > 0 && members.every((host) => absent.has(host.name))) {
    await makeRoomForRestore(machines, routes);
  }
  const plan = planCluster(cluster, clusterId, last, sightings);
  for (const warning of [...(vms?.warnings ?? []), ...plan.warnings]) void pulumi.log.warn(describe(warning));

  const made = machines?.declare();
  const checked = cluster.hosts.flatMap((host) => {
    const [machine, route] = [made?.get(host.name), routes.get(host.name)];
    if (machine === undefined || route === undefined) return [];
    const isNew = absent.has(host.name) && !pulumi.runtime.isDryRun();
    return [[host.name, machine.apply(async () => (isNew ? checkNewMachine(plan, host, route) : route))] as const];
  });
  const hosts = new Hosts(name, { plan, routes, machines: new Map(checked) });
  const pinnedRoutes = Object.fromEntries(cluster.hosts.map((host) => [host.name, hosts.pinnedRouteOf(host)]));
  const record = pulumi.output(pinnedRoutes).apply((known) => ({
    ...recordOf(cluster, clusterId, plan.versions, (node) => ({
      hostKey: known[node]?.hostKey ?? "",
      jumpKey: known[node]?.proxy?.hostKey,
      vm: vms?.places.get(node),
    })),
    birthSettings: vms?.birthSettings,
  }));
  return { identity, hosts, record, sshKey, vault };
}

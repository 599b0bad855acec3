import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { allConfig } from "@pulumi/pulumi/runtime/config";
import { ClusterIdentity, Hosts } from "../components";
import type { Vault } from "../components/errands";
import { downloadProblems } from "../components/steps/download-checks";
import { Refusal, describe, loadCluster, type Cluster, type Host } from "../core/config";
import { readStackFile } from "../core/config/stack-file";
import { versionsOf } from "../core/config/versions";
import { inspect, inspectHost } from "../core/inspect";
import type { Route } from "../core/inspect/login";
import { withSessions } from "../core/inspect/ssh";
import { hostFindings, planCluster, readRecord, recordOf, type ClusterRecord, type Plan } from "../core/plan";
import { runErrorOf } from "./refusal";

/** Whoever makes a stack's machines. */
export interface MachineProvider {
  /** Adds the login, and whatever else the provider decides. */
  adapt(cluster: Cluster): Cluster;
  /** The names of the hosts that it has yet to make. */
  absent(cluster: Cluster): ReadonlySet<string>;
  /** Declares the machines. Each output resolves once its machine answers. */
  declare(name: string, cluster: Cluster): ReadonlyMap<string, pulumi.Output<unknown>>;
}

export interface Surveyed {
  readonly identity: ClusterIdentity;
  readonly hosts: Hosts;
  readonly record: ClusterRecord;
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

async function checkNewMachine({ cluster, clusterId }: Plan, host: Host, route: Route): Promise<void> {
  const sighting = await withSessions((sessions) => inspectHost(cluster, host, route, sessions));
  const { faults, warnings } = hostFindings(cluster, host, clusterId, new Map([[host.name, sighting]]));
  for (const warning of warnings) void pulumi.log.warn(describe(warning));
  if (faults.length > 0) throw runErrorOf(new Refusal(faults));
}

/** Inspects the hosts and plans the run. Nothing that touches a host is declared unless the plan stands. */
export async function survey(name: string, given: Cluster, provider?: MachineProvider): Promise<Surveyed> {
  const cluster = provider?.adapt(given) ?? given;
  const identity = new ClusterIdentity(name);
  const [clusterId, { last, vault }] = await Promise.all([identity.clusterId(), lastOutputs(name)]);
  const problems = downloadProblems(cluster, versionsOf(cluster, last?.versions));
  if (problems.length > 0) throw new Refusal(problems);

  const absent = provider?.absent(cluster) ?? new Set<string>();
  const { sightings, routes } = await inspect(cluster, last, absent);
  const plan = planCluster(cluster, clusterId, last, sightings);
  for (const warning of plan.warnings) void pulumi.log.warn(describe(warning));

  const made = provider?.declare(name, cluster);
  const checked = cluster.hosts.flatMap((host) => {
    const [machine, route] = [made?.get(host.name), routes.get(host.name)];
    if (machine === undefined || route === undefined) return [];
    const isNew = absent.has(host.name) && !pulumi.runtime.isDryRun();
    return [[host.name, isNew ? machine.apply(() => checkNewMachine(plan, host, route)) : machine] as const];
  });
  const hosts = new Hosts(name, { plan, routes, machines: made && new Map(checked) });
  const record = recordOf(cluster, clusterId, plan.versions, (node) => ({
    hostKey: routes.get(node)?.hostKey ?? "",
    jumpKey: routes.get(node)?.proxy?.hostKey,
  }));
  return { identity, hosts, record, vault };
}

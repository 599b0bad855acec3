/** What every kind of stack begins with. */
import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { allConfig } from "@pulumi/pulumi/runtime/config";
import type { ClusterIdentity } from "../components";
import { ownStackName } from "../components/state";
import {
  Refusal,
  describe,
  loadCluster,
  type AnyCluster,
  type BuiltCluster,
  type Host,
  type Problem,
  type Site,
} from "../core/config";
import { plainSecretProblems } from "../core/config/plain-secrets";
import { readStackFile } from "../core/config/stack-file";
import { pinned } from "../core/inspect";
import { inspectOnceBooted } from "../core/inspect/first-boot";
import type { Route } from "../core/inspect/login";
import { readRecord, type Platform, type Inspection, type SiteRecord } from "../core/plan";
import type { Findings } from "../core/plan/host-checks";
import type { VmPlan } from "../core/plan/vms";
import { runErrorOf } from "./refusal";

/** By host name. Each resolves once its machine has been started. */
type Started = ReadonlyMap<string, pulumi.Output<unknown>>;

/** What the provider of a stack's machines has found. */
export interface Machines<C extends Site> {
  /** With the logins, and whatever else the provider decides. */
  readonly cluster: C;
  /** The names of the hosts that it has yet to make. */
  readonly absent: ReadonlySet<string>;
  readonly vms?: VmPlan;
  /** The key that it made to log in with. */
  readonly sshKey?: string;
  declare(): { readonly ready: Started };
}

export interface Known {
  readonly identity: ClusterIdentity;
  readonly clusterId: string;
  readonly record?: SiteRecord;
}

/** Some mistakes show only in the file's text, so it is read too where it has its usual name. */
export function loadStack(): AnyCluster {
  const file = `Pulumi.${pulumi.getStack()}.yaml`;
  const { config, problems } = existsSync(file) ? readStackFile(file) : { config: {}, problems: [] };
  return loadCluster(allConfig(), process.cwd(), [...problems, ...plainSecretProblems(file, config)]);
}

/** As the last successful run left them. */
export async function lastOutputs<R extends SiteRecord>(
  name: string,
  platform: Platform,
): Promise<{ last?: R; vault?: unknown }> {
  const outputs = new pulumi.StackReference(`${name}-record`, { name: ownStackName() });
  const read = async (output: string): Promise<unknown> => {
    const { value, secretValue } = await outputs.getOutputDetails(output);
    return value ?? secretValue ?? undefined;
  };
  return { last: readRecord<R>(await read("record"), platform), vault: await read("vault") };
}

export function warn(warnings: readonly Problem[]): void {
  for (const warning of warnings) void pulumi.log.warn(describe(warning));
}

/** Gives each machine's route, once it has started and, if it is new, has passed the checks that the plan could not make. */
export function checkedRoutes(
  { cluster, absent }: Pick<Machines<BuiltCluster>, "cluster" | "absent">,
  started: Started | undefined,
  routes: ReadonlyMap<string, Route>,
  check: (host: Host, inspection: Inspection) => Findings,
): Map<string, pulumi.Output<Route>> {
  const checkNew = async (host: Host, route: Route): Promise<Route> => {
    void pulumi.log.info(`${host.name}: waiting for its first boot`);
    const inspection = await inspectOnceBooted(cluster, host, route);
    const { faults, warnings } = check(host, inspection);
    warn(warnings);
    if (faults.length > 0) throw runErrorOf(new Refusal(faults));
    return pinned(route, inspection);
  };
  const checked = cluster.hosts.flatMap((host) => {
    const [machine, route] = [started?.get(host.name), routes.get(host.name)];
    if (machine === undefined || route === undefined) return [];
    const isNew = absent.has(host.name) && !pulumi.runtime.isDryRun();
    return [[host.name, machine.apply(async () => (isNew ? checkNew(host, route) : route))] as const];
  });
  return new Map(checked);
}

export type Nodes = Readonly<Record<string, Pick<Host, "address" | "roles">>>;

export const nodesOutput = ({ hosts }: Site): Nodes =>
  Object.fromEntries(hosts.map(({ name, address, roles }) => [name, { address, roles }]));

import type { RetainedSecrets } from "../components/operations";
import type { Reach } from "../core/steps/operation";
import {
  loadCluster,
  messageOf,
  refuse,
  withRole,
  type BuiltCluster,
  type Cluster,
  type Host,
  type Site,
} from "../core/config";
import { withVmLogins } from "../core/config/machines";
import { hostRoute, inspect } from "../core/inspect";
import type { Route } from "../core/inspect/login";
import { withSessions, type Session } from "../core/inspect/ssh";
import { readRecord, type ClusterRecord, type Inspections, type SiteRecord } from "../core/plan";
import { chosenState, topLevelRun, type LastRun, type StackOutputs } from "../core/plan/cluster-state";
import { isOnPath, run } from "../core/supply/run";
import { labCommands } from "./load-lab";

export interface StackOptions {
  readonly stack?: string;
  /** The name or ID of one of the clusters that a program of the user's own builds. */
  readonly cluster?: string;
}

/** A stack as Pulumi has it, secrets included. */
export interface SiteStack {
  readonly cluster: BuiltCluster;
  /** Not set before the first successful run, or after a destroy. */
  readonly record?: SiteRecord;
  readonly kubeconfig?: string;
  readonly sshPrivateKey?: string;
  readonly snapshotKey?: string;
}

export interface Stack extends SiteStack {
  readonly cluster: Cluster;
  readonly record?: ClusterRecord;
}

export async function pulumi({ stack }: StackOptions, ...words: string[]): Promise<string> {
  if (!isOnPath("pulumi")) refuse("pulumi", "it is not on PATH", "Install it, or run npm start for a lab");
  return run(["pulumi", ...words, "--non-interactive", ...(stack ? ["--stack", stack] : [])]);
}

function siteOf(
  keys: Readonly<Record<string, unknown>>,
  { record, retained, kubeconfig, sshPrivateKey }: LastRun,
): SiteStack {
  const cluster = loadCluster(keys, process.cwd());
  if ("externalCluster" in cluster)
    refuse("slipway:externalCluster", "this stack has no hosts", "Use that cluster's own tools");
  return {
    cluster: withVmLogins(cluster, sshPrivateKey),
    record: readRecord(record, "openshift" in cluster ? "openshift" : "kubernetes"),
    kubeconfig,
    sshPrivateKey,
    snapshotKey: (retained as RetainedSecrets | undefined)?.snapshotKey,
  };
}

/** @param outputs In place of those that the stack has. */
async function readStack(options: StackOptions, outputs?: StackOutputs): Promise<SiteStack> {
  const ask = async <T>(...words: string[]): Promise<T> =>
    JSON.parse(await pulumi(options, ...words, "--json", "--show-secrets")) as T;
  const [config, last] = await Promise.all([
    ask<Record<string, { value?: string }>>("config"),
    outputs ?? ask<StackOutputs>("stack", "output"),
  ]);
  const state = chosenState(last, options.cluster);
  if (state !== undefined) return siteOf(state.args, state);
  const values = Object.entries(config).map(([key, { value }]) => [key, value] as const);
  if (!values.some(([key]) => key.startsWith("slipway:"))) {
    const fix = "Run pulumi up. A program of your own must export each cluster's state";
    refuse("the stack", "neither its config nor its outputs have a cluster", fix);
  }
  return siteOf(Object.fromEntries(values), topLevelRun(last));
}

/** If the user's own Pulumi cannot answer the question and this folder has a lab, the whole command runs again in there. */
export async function withPulumi<T>(ask: () => Promise<T>, work: (answer: T) => Promise<void>): Promise<void> {
  await ask().then(work, async (error: unknown) => {
    if (!(await labCommands().repeatInLab())) throw error;
  });
}

const withLogin = (stack: SiteStack): SiteStack =>
  stack.cluster.machines.provider === "lab" ? { ...stack, cluster: labCommands().withLabLogin(stack.cluster) } : stack;

/** For a command that has done its work already, and so must not run again in a lab. */
export const readSite = async (options: StackOptions): Promise<SiteStack> => withLogin(await readStack(options));

export async function withSite(
  options: StackOptions,
  work: (stack: SiteStack) => Promise<void>,
  outputs?: StackOutputs,
): Promise<void> {
  await withPulumi(
    () => readStack(options, outputs),
    (stack) => work(withLogin(stack)),
  );
}

export async function withStack(
  options: StackOptions,
  work: (stack: Stack) => Promise<void>,
  outputs?: StackOutputs,
): Promise<void> {
  await withSite(
    options,
    (stack) =>
      "openshift" in stack.cluster
        ? refuse("slipway:openshift", "this command is for Kubernetes", "Use oc, or slipway unpack for a backup")
        : work(stack as Stack),
    outputs,
  );
}

export interface Look {
  readonly inspections: Inspections;
  /** What any operation on these hosts starts from. */
  readonly operation: Reach;
}

export async function lookAt({ cluster, record }: Stack): Promise<Look> {
  if (record === undefined) refuse("the stack", "it has no cluster", "Run pulumi up");
  const { inspections, routes } = await inspect(cluster, record, new Set());
  return { inspections, operation: { clusterId: record.clusterId, routes: Object.fromEntries(routes) } };
}

export function requireCluster({ record, kubeconfig }: SiteStack): { record: SiteRecord; kubeconfig: string } {
  return record && kubeconfig ? { record, kubeconfig } : refuse("the stack", "it has no cluster", "Run pulumi up");
}

export function hostNamed({ hosts }: Site, name: string): Host {
  const known = hosts.slice(0, 20).map((host) => host.name);
  const found = hosts.find((host) => host.name === name.trim().toLowerCase());
  return found ?? refuse(name, "the stack has no such host", `Use one of ${known.join(", ")}`);
}

/** Works on the first control plane that lets Slipway in and passes the probe. */
export async function onControlPlane<T>(
  { cluster, record }: Stack,
  probe: (session: Session, route: Route) => Promise<unknown>,
  work: (session: Session, route: Route) => Promise<T>,
): Promise<T> {
  const failures: string[] = [];
  for (const host of withRole(cluster, "control-plane")) {
    let isChosen = false;
    try {
      const route = await hostRoute(cluster, host, record);
      return await withSessions((sessions) =>
        sessions.use(route, async (session) => {
          await probe(session, route);
          isChosen = true;
          return work(session, route);
        }),
      );
    } catch (error) {
      if (isChosen) throw error;
      failures.push(`  ${host.name}: ${messageOf(error)}`);
    }
  }
  throw new Error(["No control plane answers:", ...failures].join("\n"));
}

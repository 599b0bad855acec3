import { existsSync } from "node:fs";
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
import { withLabLogin } from "../lab/adapt";
import { Place } from "../lab/place";
import { isOnPath, run } from "../core/supply/run";
import { SELF, inLab } from "./lab";

export interface StackOptions {
  readonly stack?: string;
}

/** A stack as Pulumi has it, secrets included. */
export interface SiteStack {
  readonly cluster: BuiltCluster;
  /** Not set before the first successful run, or after a destroy. */
  readonly record?: SiteRecord;
  readonly kubeconfig?: string;
}

export interface Stack extends SiteStack {
  readonly cluster: Cluster;
  readonly record?: ClusterRecord;
}

export async function pulumi({ stack }: StackOptions, ...words: string[]): Promise<string> {
  if (!isOnPath("pulumi")) refuse("pulumi", "it is not on PATH", "Install it, or run npm start for a lab");
  return run(["pulumi", ...words, "--non-interactive", ...(stack ? ["--stack", stack] : [])]);
}

async function readStack(options: StackOptions): Promise<SiteStack> {
  const ask = async <T>(...words: string[]): Promise<T> =>
    JSON.parse(await pulumi(options, ...words, "--json", "--show-secrets")) as T;
  const [config, outputs] = await Promise.all([
    ask<Record<string, { value?: string }>>("config"),
    ask<{ record?: unknown; kubeconfig?: string; sshPrivateKey?: string }>("stack", "output"),
  ]);
  const values = Object.entries(config).map(([key, { value }]) => [key, value] as const);
  const cluster = loadCluster(Object.fromEntries(values), process.cwd());
  if ("externalCluster" in cluster)
    refuse("slipway:externalCluster", "this stack has no hosts", "Use that cluster's own tools");
  return {
    cluster: withVmLogins(cluster, outputs.sshPrivateKey),
    record: readRecord(outputs.record, "openshift" in cluster ? "openshift" : "kubernetes"),
    kubeconfig: outputs.kubeconfig,
  };
}

/** If the user's own Pulumi cannot answer the question and this folder has a lab, the whole command runs again in there. */
export async function withPulumi<T>(ask: () => Promise<T>, work: (answer: T) => Promise<void>): Promise<void> {
  const place = new Place();
  await ask().then(work, async (error: unknown) => {
    if (place.isEntered || !existsSync(place.folder)) throw error;
    console.error("Using this folder's lab.");
    await inLab([...SELF, ...process.argv.slice(2)]);
  });
}

export async function withSite(options: StackOptions, work: (stack: SiteStack) => Promise<void>): Promise<void> {
  await withPulumi(
    () => readStack(options),
    async (stack) =>
      work(stack.cluster.machines.provider === "lab" ? { ...stack, cluster: withLabLogin(stack.cluster) } : stack),
  );
}

export async function withStack(options: StackOptions, work: (stack: Stack) => Promise<void>): Promise<void> {
  await withSite(options, (stack) =>
    "openshift" in stack.cluster
      ? refuse("slipway:openshift", "this command is for Kubernetes", "Use oc")
      : work(stack as Stack),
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

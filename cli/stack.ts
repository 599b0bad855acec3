import { existsSync } from "node:fs";
import { loadCluster, messageOf, refuse, withRole, type Cluster, type Host } from "../core/config";
import { hostRoute } from "../core/inspect";
import type { Route } from "../core/inspect/login";
import { withSessions, type Session } from "../core/inspect/ssh";
import { readRecord, type ClusterRecord } from "../core/plan";
import { withLabLogin } from "../lab/adapt";
import { Place } from "../lab/place";
import { isOnPath, run } from "../lab/run";
import { SELF, inLab } from "./lab";

export interface StackOptions {
  readonly stack?: string;
}

/** A stack as Pulumi has it, secrets included. */
export interface Stack {
  readonly cluster: Cluster;
  /** Not set before the first successful run, or after a destroy. */
  readonly record?: ClusterRecord;
  readonly kubeconfig?: string;
}

async function readStack({ stack }: StackOptions): Promise<Stack> {
  if (!isOnPath("pulumi")) refuse("pulumi", "it is not on PATH", "Install it, or run npm start for a lab");
  const ask = async <T>(...words: string[]): Promise<T> => {
    const options = ["--json", "--show-secrets", "--non-interactive", ...(stack ? ["--stack", stack] : [])];
    return JSON.parse(await run(["pulumi", ...words, ...options])) as T;
  };
  const [config, outputs] = await Promise.all([
    ask<Record<string, { value?: string }>>("config"),
    ask<{ record?: unknown; kubeconfig?: string }>("stack", "output"),
  ]);
  const values = Object.entries(config).map(([key, { value }]) => [key, value] as const);
  return {
    cluster: loadCluster(Object.fromEntries(values), process.cwd()),
    record: readRecord(outputs.record),
    kubeconfig: outputs.kubeconfig,
  };
}

/** Works on the stack. One that the user's own Pulumi does not know is looked for in this folder's lab. */
export async function withStack(options: StackOptions, work: (stack: Stack) => Promise<void>): Promise<void> {
  const place = new Place();
  const stack = await readStack(options).catch((error: unknown) => {
    if (place.isEntered || !existsSync(place.folder)) throw error;
  });
  if (stack === undefined) await inLab([...SELF, ...process.argv.slice(2)]);
  else
    await work(stack.cluster.machines.provider === "lab" ? { ...stack, cluster: withLabLogin(stack.cluster) } : stack);
}

export function requireCluster({ record, kubeconfig }: Stack): { record: ClusterRecord; kubeconfig: string } {
  return record && kubeconfig ? { record, kubeconfig } : refuse("the stack", "it has no cluster", "Run pulumi up");
}

export function hostNamed({ hosts }: Cluster, name: string): Host {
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

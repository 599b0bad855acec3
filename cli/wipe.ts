import { appendFileSync } from "node:fs";
import pLimit from "p-limit";
import { WipeFailure, wipeHost, type WipeOrder } from "../core/steps/wipe";
import { messageOf, refuse } from "../core/config";
import { LoginError, routeOf, type Route } from "../core/inspect/login";
import { HOSTS_AT_ONCE, HostKeyError, withSessions } from "../core/inspect/ssh";
import { hostNamed, withSite, type StackOptions } from "./stack";

/** Pulumi shows nothing of a delete that succeeds, unless its output is a terminal that someone is watching. */
const UNWIPED = "slipway-unwiped.txt";

/** A host that is away, or is another machine by now, does not stop a destroy. A rejected login does. */
export async function wipeOnDestroy(action: "release" | "wipe", { clusterId, hosts }: WipeOrder): Promise<void> {
  const limit = pLimit(HOSTS_AT_ONCE);
  const report = (name: string, route: Route, error: unknown): void => {
    if (error instanceof WipeFailure) throw error;
    const later = `slipway reset ${name} --cluster ${clusterId} --address ${route.host}`;
    if (error instanceof LoginError && !(error instanceof HostKeyError)) {
      throw new Error(`${name} was not wiped: ${error.message}. Correct the login with pulumi up, and destroy again.`);
    }
    if (action === "release") return;
    const line = `${name} was not wiped: ${messageOf(error)}. When it is back, run: ${later}`;
    console.error(`warning: ${line}`);
    appendFileSync(UNWIPED, `${line}\n`);
  };
  await withSessions((sessions) =>
    Promise.all(
      hosts.map(({ name, route }) =>
        limit(() => wipeHost(sessions, action, clusterId, name, route).catch((error) => report(name, route, error))),
      ),
    ),
  );
}

export async function reset(
  node: string,
  options: StackOptions & { cluster: string; address?: string },
): Promise<void> {
  await withSite(options, async ({ cluster, record }) => {
    const name = node.trim().toLowerCase();
    if (record?.clusterId === options.cluster && name in record.nodes) {
      refuse(name, "it is a member of this stack's cluster", "Use pulumi destroy to wipe a whole cluster");
    }
    const listed = cluster.hosts.find((host) => host.name === name);
    // A host that has left the stack file takes the login of those that are still in it.
    const { ssh } = listed ?? (options.address && cluster.hosts[0] ? cluster.hosts[0] : hostNamed(cluster, name));
    const login = listed ? ssh : { ...ssh, hostKey: undefined, address: options.address ?? ssh.address };
    const route = await routeOf(login);
    if (!(await withSessions((sessions) => wipeHost(sessions, "reset", options.cluster, name, route)))) {
      refuse(name, `${route.host} is not that node of cluster ${options.cluster}`, "Nothing was touched");
    }
    console.log(`${name} is wiped.`);
  });
}

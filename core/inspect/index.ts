import { readFileSync } from "node:fs";
import pLimit from "p-limit";
import { isMade, messageOf, withRole, type BuiltCluster, type Host } from "../config";
import { apiServerPort } from "../config/endpoint";
import { flagFilesOf } from "../config/flag-files";
import type { SiteRecord, Inspection, Inspections } from "../plan";
import { LoginError, routeOf, type Route } from "./login";
import { readFacts } from "./report";
import { HOSTS_AT_ONCE, withSessions, type Outcome, type Sessions } from "./ssh";
import { packagePath } from "../package";

const INSPECTION_SECONDS = 90;
const script = readFileSync(packagePath("core/inspect/inspect.sh"), "utf8");

export interface Survey {
  readonly inspections: Inspections;
  /** How to reach each host, with its host keys pinned wherever it was seen or recorded. */
  readonly routes: ReadonlyMap<string, Route>;
}

function whyNotRoot(route: Route, { code, stdout, stderr }: Outcome): Error {
  if (code === undefined) return new Error(`${route.host} did not finish its inspection in ${INSPECTION_SECONDS} s`);
  const lines = (stderr.trim() || stdout.trim()).split("\n");
  const said = lines.findLast((line) => line.includes("sudo")) ?? lines.at(-1);
  if (/tty|terminal is required/.test(stderr)) {
    return new LoginError(
      `sudo wants a terminal for ${route.user} (${said})`,
      "Run the commands of slipway init-node there",
    );
  }
  return new LoginError(
    `${route.user} cannot run commands as root (${said})`,
    "Set or correct ssh.sudoPassword, or run the commands of slipway init-node there",
  );
}

function unreachable(error: unknown): Inspection {
  const refused = error instanceof LoginError;
  const fix = refused ? error.fix : "Check that it is up, and its address and ssh.port";
  return { state: "unreachable", refused, what: messageOf(error), fix };
}

export async function inspectHost(
  cluster: BuiltCluster,
  host: Host,
  route: Route,
  sessions: Sessions,
): Promise<Inspection> {
  const api =
    "openshift" in cluster
      ? ["", "", ...withRole(cluster, "control-plane").map(({ address }) => address)]
      : [
          String(apiServerPort(cluster)),
          flagFilesOf(cluster)
            .map(({ path }) => path)
            .join("\n"),
        ];
  const values = [host.dataDir ?? "/var/lib", host.address, ...api];
  const look = sessions.use(route, async (session, jump): Promise<Inspection> => {
    const deadline = setTimeout(() => session.close(), INSPECTION_SECONDS * 1000);
    const began = Date.now() / 1000;
    const outcome = await session.runScript(route, script, values).finally(() => clearTimeout(deadline));
    const facts = readFacts(outcome.stdout, began, Date.now() / 1000);
    if (facts === undefined) throw whyNotRoot(route, outcome);
    return { state: "seen", facts, hostKey: session.hostKey, jumpKey: jump?.hostKey };
  });
  return look.catch(unreachable);
}

/** The route with the host keys that were seen on it. */
export function pinned(route: Route, inspection: Inspection): Route {
  if (inspection.state !== "seen") return route;
  return {
    ...route,
    hostKey: inspection.hostKey,
    proxy: route.proxy && { ...route.proxy, hostKey: inspection.jumpKey },
  };
}

export async function hostRoute(cluster: BuiltCluster, host: Host, record?: SiteRecord): Promise<Route> {
  return routeOf(host.ssh, record?.nodes[host.name], !isMade(cluster, host));
}

/** Looks at every host that exists and that Slipway logs in to, over one connection each, and writes nothing. */
export async function inspect(
  cluster: BuiltCluster,
  record: SiteRecord | undefined,
  absent: ReadonlySet<string>,
): Promise<Survey> {
  const limit = pLimit(HOSTS_AT_ONCE);
  const routes = new Map<string, Route>();
  const look = async (host: Host, sessions: Sessions): Promise<Inspection> => {
    const route = await hostRoute(cluster, host, record);
    const inspection: Inspection = absent.has(host.name)
      ? { state: "absent" }
      : await inspectHost(cluster, host, route, sessions);
    routes.set(host.name, pinned(route, inspection));
    return inspection;
  };
  const inspections = await withSessions((sessions) =>
    Promise.all(
      ("openshift" in cluster ? withRole(cluster, "bastion") : cluster.hosts).map((host) =>
        limit(async () => [host.name, await look(host, sessions).catch(unreachable)] as const),
      ),
    ),
  );
  return { inspections: new Map(inspections), routes };
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster, Host } from "../config";
import type { Sighting } from "../plan";
import { inspectHost } from ".";
import { LoginError, type Route } from "./login";
import { withSession, withSessions } from "./ssh";

const BOOT_SECONDS = 600;
/** Its verdict is left aside: it fails on a mere deprecation, and the inspection tells whether the host is fit. */
const AWAIT_CLOUD_INIT = `! command -v cloud-init || timeout ${BOOT_SECONDS} cloud-init status --wait; exit 0`;

/** A new machine first does not answer, and may then reject the login until cloud-init has made the account. */
export async function inspectOnceBooted(cluster: Cluster, host: Host, route: Route): Promise<Sighting> {
  const deadline = Date.now() + BOOT_SECONDS * 1000;
  while (Date.now() < deadline) {
    const outcome = await withSession(route, (session) => session.runScript(route, AWAIT_CLOUD_INIT, [])).catch(
      (error: unknown) => error as Error,
    );
    if ("code" in outcome && outcome.code !== undefined) break;
    // sshd shuts out a client that is rejected too often.
    await sleep(outcome instanceof LoginError ? 6000 : 1000);
  }
  return withSessions((sessions) => inspectHost(cluster, host, route, sessions));
}

import type { Route } from "../inspect/login";
import type { Sessions } from "../inspect/ssh";
import { wholeScript } from "./scripts";

/** The stdin of the wipe and teardown resources. State holds it, so every later release must read it. */
export interface WipeOrder {
  readonly clusterId: string;
  readonly hosts: readonly { readonly name: string; readonly route: Route }[];
}

/** `release` allows a later `wipe`, and only a destroy sends it. `reset` needs no leave. */
export type WipeAction = "release" | "wipe" | "reset";

export class WipeFailure extends Error {}

/** Tells whether the host had this cluster's owner file. If it did not, nothing was touched. */
export async function wipeHost(
  sessions: Sessions,
  action: WipeAction,
  clusterId: string,
  name: string,
  route: Route,
): Promise<boolean> {
  const script = wholeScript("wipe.sh");
  const outcome = await sessions.use(route, (session) => session.runScript(route, script, [action, clusterId, name]));
  if (outcome.code !== 0)
    throw new WipeFailure(`${name} was not wiped: ${outcome.stderr.trim() || "the connection broke"}`);
  return !outcome.stdout.includes("@slipway not-ours");
}

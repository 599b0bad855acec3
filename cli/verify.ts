import { once } from "node:events";
import { nodesOf } from "../core/config";
import { addonsOf } from "../core/config/addons";
import { BUSYBOX_IMAGE } from "../core/config/applications";
import type { Route } from "../core/inspect/login";
import { asRoot, rootInput, scriptFromInput } from "../core/inspect/shell";
import type { Session } from "../core/inspect/ssh";
import { onControlPlane, requireCluster, withStack, type StackOptions } from "./stack";
import { hostScript } from "./host-script";

const script = hostScript("verify.sh", "verify-addons.sh");

export async function apiIsReady(session: Session, route: Route): Promise<void> {
  const { code, stderr } = await session.runScript(route, script, ["probe"]);
  if (code !== 0) throw new Error(stderr.trim());
}

/** The checks run on a control plane, so they need only SSH. */
export async function verify(options: StackOptions): Promise<void> {
  await withStack(options, async (stack) => {
    requireCluster(stack);
    const addons = stack.record ? addonsOf({ cluster: stack.cluster, versions: stack.record.versions }) : [];
    const values = [
      BUSYBOX_IMAGE,
      stack.cluster.kubernetes.dns.domain,
      addons.flatMap(({ addon }) => addon.proof ?? []).join(" "),
      ...nodesOf(stack.cluster).map(({ name }) => name),
    ];
    await onControlPlane(stack, apiIsReady, async (session, route) => {
      const channel = await session.start(asRoot(route, scriptFromInput(values)));
      channel.pipe(process.stdout);
      channel.stderr.pipe(process.stderr);
      channel.end(rootInput(route, script));
      const [code] = await once(channel, "close");
      if (code !== 0) throw new Error("The cluster failed its verification.");
    });
  });
}

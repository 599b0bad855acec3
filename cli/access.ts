import { once } from "node:events";
import { createServer } from "node:net";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../core/config";
import { apiServerPort } from "../core/config/endpoint";
import { hostRoute } from "../core/inspect";
import { withSession, type Session } from "../core/inspect/ssh";
import type { SiteRecord } from "../core/plan";
import { hostNamed, onControlPlane, requireCluster, withSite, withStack, type StackOptions } from "./stack";

async function attach(session: Session, command: string): Promise<number> {
  const { stdin, stdout, stderr } = process;
  const isTerminal = command === "" && stdin.isTTY;
  const window = isTerminal && { term: process.env.TERM, rows: stdout.rows, cols: stdout.columns };
  const channel = await (command === "" ? session.shell(window) : session.start(command));
  if (isTerminal) {
    stdin.setRawMode(true);
    stdout.on("resize", () => channel.setWindow(stdout.rows, stdout.columns, 0, 0));
  }
  stdin.pipe(channel).pipe(stdout);
  channel.stderr.pipe(stderr);
  const [code] = (await once(channel, "close")) as [number?];
  if (isTerminal) stdin.setRawMode(false);
  stdin.destroy();
  return code ?? 255;
}

/** As with ssh, the words of a command are joined and given to the host's shell. */
export async function ssh(node: string, command: string[], options: StackOptions): Promise<void> {
  await withSite(options, async ({ cluster, record }) => {
    const route = await hostRoute(cluster, hostNamed(cluster, node), record);
    process.exitCode = await withSession(route, (session) => attach(session, command.join(" ")));
  });
}

/** Each cluster has a port of its own, so that a merged kubeconfig stays right and two tunnels can run at once. */
export function tunnelPort({ clusterId }: SiteRecord): number {
  return 16000 + (parseInt(clusterId.slice(0, 6), 16) % 10000);
}

export async function tunnel(options: StackOptions): Promise<void> {
  await withStack(options, async (stack) => {
    const port = tunnelPort(requireCluster(stack).record);
    const toApi = (session: Session): ReturnType<Session["tunnel"]> =>
      session.tunnel("127.0.0.1", apiServerPort(stack.cluster));
    // Each connection logs in anew, so the tunnel outlives a control plane and a laptop's sleep.
    const server = createServer((client) => {
      client.on("error", () => {});
      onControlPlane(
        stack,
        async (session) => (await toApi(session)).destroy(),
        async (session) => pipeline(client, await toApi(session), client).catch(() => {}),
      )
        .catch((error: unknown) => console.error(messageOf(error)))
        .finally(() => client.destroy());
    });
    await once(server.listen(port, "127.0.0.1"), "listening");
    console.log(`The API is at https://127.0.0.1:${port} until you stop this.`);
  });
}

import { once } from "node:events";
import { refuse } from "../core/config";
import { suggestion } from "../core/config/parse";
import * as is from "../core/config/values";
import { hostRoute } from "../core/inspect";
import { asRoot, rootInput, scriptFromInput } from "../core/inspect/shell";
import { withSession } from "../core/inspect/ssh";
import { hostScript } from "./host-script";
import { hostNamed, withSite, type StackOptions } from "./stack";

const UNITS: Readonly<Record<string, string>> = {
  ...{ apiserver: "kube-apiserver", "controller-manager": "kube-controller-manager", scheduler: "kube-scheduler" },
  ...{
    flannel: "flanneld",
    haproxy: "slipway-haproxy",
    keepalived: "slipway-keepalived",
    snapshot: "slipway-snapshot",
  },
};
const NO_SUCH_UNIT = 44;

export async function logs(
  node: string,
  given: string | undefined,
  options: StackOptions & { follow?: boolean; lines: string },
): Promise<void> {
  const name = given?.trim().replace(/\.service$/, "") ?? "";
  const unit = UNITS[name.toLowerCase()] ?? name;
  if (!/^(\w[\w.@:-]*)?$/.test(unit)) refuse(name, "it is no unit's name", "Give one such as kubelet or etcd");
  const lines =
    is.whole(1, 10_000_000).safeParse(options.lines).data ??
    refuse("--lines", `"${options.lines}" is not valid`, "Give a whole number");
  await withSite(options, async ({ cluster, record }) => {
    const host = hostNamed(cluster, node);
    const route = await hostRoute(cluster, host, record);
    const code = await withSession(route, async (session) => {
      const channel = await session.start(
        asRoot(route, scriptFromInput([unit, String(lines), options.follow ? "follow" : ""])),
      );
      // A reader such as head may stop early.
      channel.pipe(process.stdout.on("error", () => process.exit(0)));
      channel.stderr.pipe(process.stderr);
      channel.end(rootInput(route, hostScript("pod-logs.sh", "logs.sh")));
      return ((await once(channel, "close")) as [number?])[0];
    });
    const meant = suggestion(unit, ["kubelet", "containerd", "etcd", "kube-proxy", ...Object.values(UNITS)]);
    const fix =
      meant && meant !== unit
        ? `Write ${meant}, if you meant that`
        : "Leave it out for the logs of all that Slipway runs there";
    if (code === NO_SUCH_UNIT) refuse(host.name, `it does not run ${unit}`, fix);
    process.exitCode = code ?? 255;
  });
}

import { refuse, withRole, type Cluster } from "../config";
import { factsOf, type Inspections } from "../plan";
import type { Route } from "./login";
import { withSession } from "./ssh";

/** Gives what `kubectl get` prints for all namespaces. */
export type Get = (what: string, ...options: string[]) => Promise<string>;

const GET = `PATH=/usr/local/bin:$PATH
echo @slipway-output
env -u HTTPS_PROXY -u https_proxy kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --request-timeout=2m \\
  get --all-namespaces "$@"`;

/** For the lists that are too long to be part of every inspection. Gives nothing if no API server has answered that. */
export function getterOf(
  cluster: Cluster,
  inspections: Inspections,
  routeOf: (host: string) => Route | undefined,
): Get | undefined {
  const asked = withRole(cluster, "control-plane").find(({ name }) => factsOf(inspections, name)?.nodes);
  const route = asked && routeOf(asked.name);
  if (!asked || !route) return undefined;
  return async (what, ...options) => {
    const { code, stdout, stderr } = await withSession(route, (session) =>
      session.runScript(route, GET, [what, ...options]),
    );
    if (code !== 0) refuse(asked.name, `it cannot list the ${what} (${stderr.trim()})`, "Try again");
    // A login may print a banner first.
    return stdout.replace(/^.*?@slipway-output\n/s, "");
  };
}

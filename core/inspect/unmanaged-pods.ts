import { nodesOf, withRole, type Cluster, type Problem } from "../config";
import { clusterNodes, factsOf, type Inspections } from "../plan";
import type { Route } from "./login";
import { withSession } from "./ssh";

const LIST = `PATH=/usr/local/bin:$PATH
env -u HTTPS_PROXY -u https_proxy kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --request-timeout=2m \\
  get pods --all-namespaces --field-selector 'status.phase!=Succeeded,status.phase!=Failed' -o go-template="$1"`;
/** `kubectl drain` goes by the same: a pod is managed if one of its owners is its controller. */
const TEMPLATE = `{{range .items}}{{$managed := .metadata.deletionTimestamp}}
  {{- range .metadata.ownerReferences}}{{if .controller}}{{$managed = true}}{{end}}{{end}}
  {{- if and .spec.nodeName (not $managed)}}@slipway {{.spec.nodeName}} {{.metadata.namespace}}/{{.metadata.name}}{{"\\n"}}{{end}}{{end}}`;
const MOST_NAMED = 10;

/**
 * Refuses to take pods off these nodes that nothing would make again. The pods of a node that is not Ready are lost already.
 * This is no part of every inspection, since a large cluster takes long to list its pods.
 */
export async function unmanagedPodProblems(
  cluster: Cluster,
  nodes: readonly string[],
  inspections: Inspections,
  routeOf: (host: string) => Route | undefined,
): Promise<Problem[]> {
  const ready = (clusterNodes(inspections) ?? []).filter((node) => node.ready && nodes.includes(node.name));
  const asked = withRole(cluster, "control-plane").find(({ name }) => factsOf(inspections, name)?.nodes);
  const route = asked && routeOf(asked.name);
  if (cluster.upgrade.deleteUnmanagedPods || ready.length === 0 || !asked || !route) return [];
  const { code, stdout, stderr } = await withSession(route, (session) => session.runScript(route, LIST, [TEMPLATE]));
  if (code !== 0) return [{ where: asked.name, what: `it cannot list the pods (${stderr.trim()})`, fix: "Try again" }];
  const rows = [...stdout.matchAll(/^@slipway (\S+) (\S+)$/gm)];
  return ready.flatMap(({ name }) => {
    const pods = rows.flatMap(([, node, pod = ""]) => (node === name ? pod : []));
    if (pods.length === 0) return [];
    const more = pods.length > MOST_NAMED ? ` and ${pods.length - MOST_NAMED} more` : "";
    return {
      where: name,
      what: `this would delete pods that no controller makes again: ${pods.slice(0, MOST_NAMED).join(", ")}${more}`,
      fix: "Delete them or give them a controller, or set slipway:upgrade.deleteUnmanagedPods: true",
    };
  });
}

/** The pods of a cluster's only node have nowhere to go, so it is never drained. */
export const drainable = (cluster: Cluster, nodes: readonly string[]): readonly string[] =>
  nodesOf(cluster).length > 1 ? nodes : [];

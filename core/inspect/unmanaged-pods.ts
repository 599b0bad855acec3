import { nodesOf, type Cluster, type Problem } from "../config";
import { clusterNodes, type Inspections } from "../plan";
import type { Get } from "./kubectl";

/** `kubectl drain` goes by the same: a pod is managed if one of its owners is its controller. */
const TEMPLATE = `{{range .items}}{{$managed := .metadata.deletionTimestamp}}
  {{- range .metadata.ownerReferences}}{{if .controller}}{{$managed = true}}{{end}}{{end}}
  {{- if and .spec.nodeName (not $managed)}}@slipway {{.spec.nodeName}} {{.metadata.namespace}}/{{.metadata.name}}{{"\\n"}}{{end}}{{end}}`;
const MOST_NAMED = 10;

/**
 * Refuses to take pods off these nodes that nothing would make again. The pods of a node that is not Ready are lost already.
 */
export async function unmanagedPodProblems(
  cluster: Cluster,
  nodes: readonly string[],
  inspections: Inspections,
  get?: Get,
): Promise<Problem[]> {
  const ready = (clusterNodes(inspections) ?? []).filter((node) => node.ready && nodes.includes(node.name));
  if (cluster.upgrade.deleteUnmanagedPods || ready.length === 0 || !get) return [];
  const stdout = await get(
    "pods",
    "--field-selector=status.phase!=Succeeded,status.phase!=Failed",
    "-o",
    `go-template=${TEMPLATE}`,
  );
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

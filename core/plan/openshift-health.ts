/** What an OpenShift cluster's API says of it, for the plan and for `slipway status`. */
import type { OpenShiftCluster, Role } from "../config";
import { bootingAs, fullName } from "../config/openshift";

export interface ApiObject {
  readonly metadata: { readonly name: string };
  readonly spec?: { readonly unschedulable?: boolean };
  readonly status?: {
    readonly conditions?: readonly { readonly type: string; readonly status: string; readonly message?: string }[];
    readonly nodeInfo?: { readonly kubeletVersion: string };
    readonly desired?: { readonly version: string };
    /** Of a ClusterVersion, from the newest update to the install. */
    readonly history?: readonly { readonly state: string; readonly version: string }[];
  };
}

export interface LiveCluster {
  readonly release?: ApiObject;
  readonly nodes: readonly ApiObject[];
  /** The nodes of the stack file that have a pending certificate request which may be approved. */
  readonly asking: readonly string[];
}

export interface OpenShiftHealth {
  readonly healthy: boolean;
  readonly version?: string;
  readonly hosts: readonly {
    readonly name: string;
    readonly address: string;
    readonly roles: readonly Role[];
    readonly node?: { readonly ready: boolean; readonly cordoned: boolean; readonly version?: string };
  }[];
  readonly operators: readonly { readonly name: string; readonly available: boolean; readonly degraded: boolean }[];
  readonly problems: readonly string[];
}

const conditionOf = ({ status }: ApiObject, type: string): { status: string; message?: string } | undefined =>
  status?.conditions?.find((each) => each.type === type);
const holds = (object: ApiObject, type: string): boolean => conditionOf(object, type)?.status === "True";

/** The last release that the cluster has reached whole. */
export const completedVersion = (live?: LiveCluster): string | undefined =>
  live?.release?.status?.history?.find(({ state }) => state === "Completed")?.version;

function operatorProblem(operator: ApiObject): string[] {
  const said = (state: string, type: string): string[] => {
    const [message] = conditionOf(operator, type)?.message?.split("\n") ?? [];
    return [`the operator ${operator.metadata.name} is ${state}${message ? `: ${message}` : ""}`];
  };
  if (!holds(operator, "Available")) return said("not available", "Available");
  return holds(operator, "Degraded") ? said("degraded", "Degraded") : [];
}

/** @param answer The cluster with its operators, or why its API has not answered. */
export function healthOfOpenShift(
  cluster: OpenShiftCluster,
  answer: (LiveCluster & { readonly operators: readonly ApiObject[] }) | string,
): OpenShiftHealth {
  const listed = bootingAs(cluster, "master", "worker").map(({ name, address, roles }) => ({ name, address, roles }));
  if (typeof answer === "string") return { healthy: false, hosts: listed, operators: [], problems: [answer] };
  const hosts = listed.map((host) => {
    const found = answer.nodes.find(({ metadata }) => metadata.name === fullName(cluster, host));
    const version = found?.status?.nodeInfo?.kubeletVersion;
    return { ...host, node: found && { ready: holds(found, "Ready"), cordoned: !!found.spec?.unschedulable, version } };
  });
  const problems = [
    ...hosts.flatMap(({ name, node }) => (node?.ready ? [] : `${name} ${node ? "is not Ready" : "has no Node"}`)),
    ...answer.asking.map((name) => `${name} waits for a certificate, which pulumi up approves`),
    ...answer.operators.flatMap(operatorProblem),
  ];
  const operators = answer.operators.map((each) => ({
    name: each.metadata.name,
    available: holds(each, "Available"),
    degraded: holds(each, "Degraded"),
  }));
  const version = completedVersion(answer) ?? answer.release?.status?.desired?.version;
  return { healthy: problems.length === 0, version, hosts, operators, problems };
}

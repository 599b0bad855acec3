import { refuse, refuseIfAny, type Taint } from "../../../core/config";
import type { KubeApi } from "../../applications/cluster/api";
import { isReady, type KubeObject } from "../../applications/cluster/object";

export interface Placement {
  readonly nodeSelector?: Readonly<Record<string, unknown>>;
  readonly tolerations?: readonly { readonly key?: string }[];
}

type Placed<Spec> = KubeObject<Spec> | undefined;

/** What the cluster holds now, which the patches must keep. */
export interface InfraFacts {
  readonly version: string;
  /** Those that can take workloads. */
  readonly workers: readonly { readonly name: string; readonly taints: readonly Taint[] }[];
  readonly router?: { readonly replicas?: number; readonly nodePlacement?: Placement };
  /** Not set where the cluster was installed without it. */
  readonly registry?: Placement;
  readonly dns?: Placement;
  readonly monitoring?: string;
  readonly logging: readonly KubeObject[];
}

export const ROLE = "node-role.kubernetes.io";
const LOGGING = "namespaces/openshift-logging";

export async function readInfraFacts(api: KubeApi, infraNodes: readonly string[]): Promise<InfraFacts> {
  const [release, nodes, router, registry, dns, monitoring, ...logging] = await Promise.all([
    api.get<{ status?: { desired?: { version: string } } }>("/apis/config.openshift.io/v1/clusterversions/version"),
    api.list<KubeObject<{ taints?: Taint[] }>>("/api/v1/nodes"),
    api.get<Placed<InfraFacts["router"]>>(
      "/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers/default",
    ),
    api.get<Placed<Placement>>("/apis/imageregistry.operator.openshift.io/v1/configs/cluster"),
    api.get<Placed<{ nodePlacement?: Placement }>>("/apis/operator.openshift.io/v1/dnses/default"),
    api.get("/api/v1/namespaces/openshift-monitoring/configmaps/cluster-monitoring-config"),
    api.list(`/apis/logging.openshift.io/v1/${LOGGING}/clusterloggings`),
    api.list(`/apis/loki.grafana.com/v1/${LOGGING}/lokistacks`),
  ]);
  const version =
    release?.status?.desired?.version ??
    refuse("slipway:infra", `${api.server} is no OpenShift cluster`, "Remove the key");
  const workers = nodes
    .filter(({ metadata: { labels = {} } }) => !(`${ROLE}/master` in labels || `${ROLE}/control-plane` in labels))
    .map(({ metadata, spec }) => ({ name: metadata.name, taints: spec?.taints ?? [] }));
  const known = workers.map(({ name }) => name);
  refuseIfAny(
    infraNodes
      .filter((name) => !known.includes(name))
      .map((name) => ({
        where: "slipway:infra.nodes",
        what: `the cluster has no worker ${name}`,
        fix: `Use some of ${known.join(", ")}`,
      })),
  );
  return {
    ...{ version, workers, logging: logging.flat() },
    router: router && (router.spec ?? {}),
    registry: registry?.spec,
    dns: dns && (dns.spec?.nodePlacement ?? {}),
    monitoring: monitoring?.data?.["config.yaml"],
  };
}

/** Each namespace whose pods move, with the label selector that picks them. */
const MOVERS = [
  ["openshift-ingress", "ingresscontroller.operator.openshift.io/deployment-ingresscontroller=default"],
  ["openshift-image-registry", "docker-registry=default"],
  ["openshift-monitoring", "app!=cluster-monitoring-operator"],
  ["openshift-logging", "component in (elasticsearch,kibana)"],
  ["openshift-logging", "app.kubernetes.io/name=lokistack"],
] as const;

/** Prometheus and Alertmanager each have two pods, which refuse to share a node. */
export const movesMonitoring = (infraNodes: number): boolean => infraNodes > 1;

/**
 * Names the pods that have yet to run on an infra node.
 * @param leavers The nodes that will be drained afterwards, whose pods move only then.
 */
export async function stragglers(
  api: KubeApi,
  infraNodes: readonly string[],
  leavers: readonly string[] = [],
): Promise<string | undefined> {
  const moving = MOVERS.filter(
    ([namespace]) => namespace !== "openshift-monitoring" || movesMonitoring(infraNodes.length),
  );
  const lists = moving.map(([namespace, selector]) =>
    api.list<KubeObject<{ nodeName?: string }>>(
      `/api/v1/namespaces/${namespace}/pods?labelSelector=${encodeURIComponent(selector)}`,
    ),
  );
  const left = (await Promise.all(lists))
    .flat()
    .filter(({ metadata }) =>
      metadata.ownerReferences?.some(({ kind }) => ["ReplicaSet", "StatefulSet"].includes(kind)),
    )
    .filter(({ status }) => !["Failed", "Succeeded"].includes(String(status?.phase)))
    .filter(({ spec }) => !leavers.includes(spec?.nodeName ?? ""))
    .filter((pod) => !isReady(pod) || !infraNodes.includes(pod.spec?.nodeName ?? ""));
  return left.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`).join(", ") || undefined;
}

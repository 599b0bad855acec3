/** Lists and selectors are replaced whole by a patch, so each is merged with what the cluster has. */
import { isMap, parseDocument } from "yaml";
import { refuse, type Taint } from "../../../core/config";
import { releaseMinor } from "../../../core/config/openshift";
import type { KubeObject } from "../../applications/cluster/object";
import { ROLE, movesMonitoring, type InfraFacts, type Placement } from "./facts";

export const INFRA = `${ROLE}/infra`;
const TAINT: Taint = { key: INFRA, value: "reserved", effect: "NoSchedule" };
const LOKI_PARTS = [
  "compactor",
  "distributor",
  "gateway",
  "indexGateway",
  "ingester",
  "querier",
  "queryFrontend",
  "ruler",
];

function placed({ nodeSelector, tolerations }: Placement = {}): Required<Placement> {
  const theirs = (tolerations ?? []).filter((each) => each.key !== INFRA || (each as Taint).effect !== TAINT.effect);
  return { nodeSelector: { ...nodeSelector, [INFRA]: "" }, tolerations: [...theirs, TAINT] };
}

export function nodeRole(name: string, isInfra: boolean): KubeObject {
  return { apiVersion: "v1", kind: "Node", metadata: { name, labels: { [isInfra ? INFRA : `${ROLE}/app`]: "" } } };
}

/** The controllers put their own taints back at once, and would otherwise show as changes. */
export function nodeTaints({ name, taints }: InfraFacts["workers"][number], isInfra: boolean): KubeObject {
  const isTheirs = ({ key, effect }: Taint): boolean =>
    !key.startsWith("node.kubernetes.io/") && (key !== INFRA || effect !== TAINT.effect);
  const spec = { taints: [...taints.filter(isTheirs), ...(isInfra ? [TAINT] : [])] };
  return { apiVersion: "v1", kind: "Node", metadata: { name }, spec };
}

export const POOL: KubeObject = {
  apiVersion: "machineconfiguration.openshift.io/v1",
  kind: "MachineConfigPool",
  metadata: { name: "infra" },
  spec: {
    machineConfigSelector: {
      matchExpressions: [
        { key: "machineconfiguration.openshift.io/role", operator: "In", values: ["worker", "infra"] },
      ],
    },
    nodeSelector: { matchLabels: { [INFRA]: "" } },
  },
};

/** Routers take their node's ports, so there can be no more of them than nodes. */
function router({ replicas, nodePlacement }: NonNullable<InfraFacts["router"]>, nodes: number): KubeObject {
  const { nodeSelector, tolerations } = placed({
    ...nodePlacement,
    nodeSelector: nodePlacement?.nodeSelector?.matchLabels as Placement["nodeSelector"],
  });
  return {
    apiVersion: "operator.openshift.io/v1",
    kind: "IngressController",
    metadata: { name: "default", namespace: "openshift-ingress-operator" },
    spec: {
      replicas: (replicas ?? 2) > nodes ? nodes : replicas,
      nodePlacement: { nodeSelector: { ...nodePlacement?.nodeSelector, matchLabels: nodeSelector }, tolerations },
    },
  };
}

/** From 4.18 one key that the release does not know gets the whole ConfigMap rejected. */
export function monitoringKeys(version: string): string[] {
  const minor = version.startsWith("4.") ? releaseMinor(version) : Infinity;
  return [
    ...["alertmanagerMain", "prometheusK8s", "prometheusOperator", "kubeStateMetrics"],
    ...["openshiftStateMetrics", "telemeterClient", "thanosQuerier"],
    ...(minor <= 10 ? ["grafana"] : []),
    minor <= 15 ? "k8sPrometheusAdapter" : "metricsServer",
    ...(minor >= 14 ? ["monitoringPlugin"] : []),
  ];
}

function monitoring({ version, monitoring: theirs = "" }: InfraFacts, nodes: number): KubeObject {
  const document = parseDocument(theirs, { version: "1.1" });
  if (document.errors.length > 0)
    refuse("cluster-monitoring-config", "its config.yaml is not YAML", "Correct it with oc edit");
  const now = (document.toJS() ?? {}) as Record<string, Placement | null>;
  if (!isMap(document.contents)) document.contents = document.createNode({}) as never;
  for (const key of monitoringKeys(version)) {
    if (!isMap(document.get(key))) document.set(key, document.createNode(now[key] ?? {}));
    for (const [field, value] of Object.entries(placed(now[key] ?? {})))
      document.setIn([key, field], document.createNode(value));
    if (!movesMonitoring(nodes)) document.deleteIn([key, "nodeSelector", INFRA]);
  }
  const metadata = { name: "cluster-monitoring-config", namespace: "openshift-monitoring" };
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata,
    data: { "config.yaml": document.toString({ lineWidth: 0, directives: false }) },
  };
}

/** CoreDNS runs on every node. Its operator tolerates the control planes only while it is given no tolerations. */
function dns(placement: Placement): KubeObject {
  const theirs = placement.tolerations?.length
    ? placement.tolerations
    : [{ key: `${ROLE}/master`, operator: "Exists" }];
  const spec = { nodePlacement: { tolerations: placed({ tolerations: theirs }).tolerations } };
  return { apiVersion: "operator.openshift.io/v1", kind: "DNS", metadata: { name: "default" }, spec };
}

function logging({ apiVersion, kind, metadata: { name, namespace }, spec = {} }: KubeObject): KubeObject {
  const parts = spec as Record<string, (Record<string, Placement | undefined> & { type?: string }) | undefined>;
  const inUse = (section: string, type: string): object =>
    parts[section]?.type === type ? { [section]: { [type]: placed(parts[section][type]) } } : {};
  const placement =
    kind === "LokiStack"
      ? { template: Object.fromEntries(LOKI_PARTS.map((part) => [part, placed(parts.template?.[part])])) }
      : { ...inUse("logStore", "elasticsearch"), ...inUse("visualization", "kibana") };
  return { apiVersion, kind, metadata: { name, namespace }, spec: placement };
}

/** By the name of each one's resource. */
export function workloads(facts: InfraFacts, nodes: number): Record<string, KubeObject> {
  const registry = {
    apiVersion: "imageregistry.operator.openshift.io/v1",
    kind: "Config",
    metadata: { name: "cluster" },
  };
  return {
    ...(facts.router && { router: router(facts.router, nodes) }),
    ...(facts.registry && { "image-registry": { ...registry, spec: placed(facts.registry) } }),
    monitoring: monitoring(facts, nodes),
    ...(facts.dns && { dns: dns(facts.dns) }),
    ...Object.fromEntries(
      facts.logging.map((each) => [`${each.kind.toLowerCase()}-${each.metadata.name}`, logging(each)]),
    ),
  };
}

export const DEFAULT_SELECTOR: KubeObject = {
  apiVersion: "config.openshift.io/v1",
  kind: "Scheduler",
  metadata: { name: "cluster" },
  spec: { defaultNodeSelector: `${ROLE}/app=` },
};

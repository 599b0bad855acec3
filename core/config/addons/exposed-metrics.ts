import { isNode, type Cluster, type Host } from "../cluster";
import type { Manifest } from "../manifest";
import { clusterRole } from "../rbac";
import type { Addon } from "./addon";

export const ETCD_METRICS_PORT = 2381;
export const PROXY_METRICS_PORT = 10249;

type Target = [program: string, port: number, scheme: string, runsOn: (host: Pick<Host, "roles">) => boolean];

function targets({ kubernetes }: Cluster): Target[] {
  return [
    ["etcd", ETCD_METRICS_PORT, "http", ({ roles }) => roles.includes("etcd")],
    ["kube-controller-manager", 10257, "https", ({ roles }) => roles.includes("control-plane")],
    ["kube-scheduler", 10259, "https", ({ roles }) => roles.includes("control-plane")],
    ["kube-proxy", PROXY_METRICS_PORT, "http", (host) => isNode(host) && kubernetes.kubeProxy.mode !== "none"],
  ];
}

/** These programs are not all pods, so their Services have no selector, and Slipway lists the hosts. */
function service(cluster: Cluster, [program, port, scheme, runsOn]: Target): Manifest[] {
  const [name, namespace, hosts] = [`${program}-metrics`, "kube-system", cluster.hosts.filter(runsOn)];
  const ports = [{ name: `${scheme}-metrics`, port, protocol: "TCP" }];
  if (hosts.length === 0) return [];
  return [
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name, namespace, labels: { "app.kubernetes.io/name": program } },
      spec: { clusterIP: "None", ports },
    },
    {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: {
        name,
        namespace,
        labels: { "kubernetes.io/service-name": name, "endpointslice.kubernetes.io/managed-by": "slipway" },
      },
      addressType: "IPv4",
      ports,
      endpoints: hosts.map((host) => ({
        addresses: [host.address],
        conditions: { ready: true },
        ...(isNode(host) && { nodeName: host.name }),
      })),
    },
  ];
}

export const exposedMetrics: Addon = {
  name: "exposed-metrics",
  title: "the Services for Prometheus",
  key: "kubernetes.exposeMetrics",
  isOn: ({ kubernetes }) => kubernetes.exposeMetrics,
  version: { default: "" },
  objects: (cluster) => [
    clusterRole("slipway:metrics-scraper", [{ nonResourceURLs: ["/metrics", "/metrics/*"], verbs: ["get"] }]),
    ...targets(cluster).flatMap((target) => service(cluster, target)),
  ],
  listeners: (cluster, host) =>
    targets(cluster).flatMap(([program, port, , runsOn]) =>
      runsOn(host) ? { program, port, protocol: "tcp", open: true } : [],
    ),
};

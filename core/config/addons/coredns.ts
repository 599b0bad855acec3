import { dnsAddress, nodesOf, type Cluster } from "../cluster";
import type { Manifest } from "../manifest";
import { binding, clusterRole } from "../rbac";
import type { Addon } from "./addon";
import { controlPlaneTolerations, revisionOf } from "./workloads";

const METADATA = { name: "coredns", namespace: "kube-system" };
const LABELS = { "k8s-app": "kube-dns" };
const imageOf = (version: string): string => `registry.k8s.io/coredns/coredns:v${version}`;
const PORTS = [
  { name: "dns", port: 53, protocol: "UDP" },
  { name: "dns-tcp", port: 53, protocol: "TCP" },
  { name: "metrics", port: 9153, protocol: "TCP" },
];

function corefile({ kubernetes: { dns } }: Cluster): string {
  const zones = Object.entries(dns.zones).map(
    ([zone, servers]) =>
      `${zone}:53 {\n  errors\n  prometheus :9153\n  forward . ${servers.join(" ")}\n  cache 30\n  loop\n}\n`,
  );
  return `${zones.join("")}.:53 {
  errors
  health {
    lameduck 5s
  }
  ready
  kubernetes ${dns.domain} in-addr.arpa ip6.arpa {
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
    ttl 30
  }
  prometheus :9153
  forward . ${dns.upstreams.join(" ") || "/etc/resolv.conf"}
  cache 30
  loop
  reload
  loadbalance
}
`;
}

function pod(cluster: Cluster, version: string): object {
  const apart = { labelSelector: { matchLabels: LABELS }, topologyKey: "kubernetes.io/hostname" };
  const container = {
    name: "coredns",
    image: imageOf(version),
    args: ["-conf", "/etc/coredns/Corefile"],
    ports: PORTS.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
    volumeMounts: [{ name: "config", mountPath: "/etc/coredns", readOnly: true }],
    resources: { requests: { cpu: "100m", memory: "70Mi" }, limits: { memory: "300Mi" } },
    livenessProbe: { httpGet: { path: "/health", port: 8080 }, initialDelaySeconds: 60, timeoutSeconds: 5 },
    readinessProbe: { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 2, timeoutSeconds: 2 },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
    },
  };
  return {
    serviceAccountName: METADATA.name,
    priorityClassName: "system-cluster-critical",
    dnsPolicy: "Default",
    tolerations: controlPlaneTolerations(cluster),
    affinity: {
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: apart }] },
    },
    containers: [container],
    volumes: [{ name: "config", configMap: { name: METADATA.name } }],
  };
}

function objects(cluster: Cluster, version: string): Manifest[] {
  const spec = pod(cluster, version);
  const revision = revisionOf(corefile(cluster), JSON.stringify(spec));
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: METADATA },
    clusterRole("system:coredns", [
      { apiGroups: [""], resources: ["endpoints", "services", "pods", "namespaces"], verbs: ["list", "watch"] },
      { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list", "watch"] },
    ]),
    binding("system:coredns", "system:coredns", { kind: "ServiceAccount", ...METADATA }),
    { apiVersion: "v1", kind: "ConfigMap", metadata: METADATA, data: { Corefile: corefile(cluster) } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { ...METADATA, name: "kube-dns", labels: LABELS },
      spec: { clusterIP: dnsAddress(cluster), selector: LABELS, ports: PORTS },
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { ...METADATA, labels: LABELS },
      spec: {
        replicas: cluster.kubernetes.dns.replicas ?? Math.min(2, nodesOf(cluster).length),
        selector: { matchLabels: LABELS },
        template: { metadata: { labels: { ...LABELS, ...revision } }, spec },
      },
    },
  ];
}

export const coredns: Addon = {
  name: "coredns",
  step: "dns",
  title: "CoreDNS",
  key: "kubernetes.dns",
  isOn: () => true,
  version: "coredns",
  images: (version) => [imageOf(version)],
  objects,
};

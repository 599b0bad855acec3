import { isInRange } from "../addresses";
import type { Cluster } from "../cluster";
import type { Manifest } from "../manifest";
import { keyProblem } from "../problems";
import { READ, rule } from "../rbac";
import * as is from "../values";
import { TRAEFIK_INGRESSES, type Addon } from "./addon";
import { addonKey } from "./key";
import { GATEWAY_GROUP, gatewayApiKey, hasGatewayApi } from "./gateway-api";
import { ADDRESSES_KEY, balancerRanges } from "./load-balancer";
import {
  ON_WORKERS,
  UNPRIVILEGED,
  WORKLOAD_KINDS,
  account,
  containersOf,
  labelsOf,
  namespaceOf,
  runs,
  workload,
} from "./workloads";

const [KEY, VERSION] = ["addons.ingress", "3.7.1"];
const PLACE = { name: "traefik", namespace: "slipway-ingress" };
const PORTS = Object.entries({ web: 80, websecure: 443 });
const PING_PORT = 8080;
const DEFAULT_CLASS = "ingressclass.kubernetes.io/is-default-class";
const imageOf = (version: string): string => `docker.io/library/traefik:v${version}`;
const isBalanced = (cluster: Cluster): boolean => balancerRanges(cluster).length > 0;

export const ingressKey = addonKey({
  address: is.address.optional(),
  version: is.version(VERSION, "^3.7.0", "Traefik 3.7 and later").optional(),
  gatewayApi: gatewayApiKey,
});

function flags(cluster: Cluster): string[] {
  const [ingress, gateway] = ["--providers.kubernetesingress", "--providers.kubernetesgateway"];
  const status = Object.entries(PLACE).map(([field, value]) => `${gateway}.statusaddress.service.${field}=${value}`);
  return [
    "--global.checknewversion=false",
    "--ping=true",
    `--entrypoints.traefik.address=:${PING_PORT}`,
    ...PORTS.flatMap(([name, port]) => [
      `--entrypoints.${name}.address=:${port}`,
      // A pod that stops goes on serving until its address has moved to another node.
      `--entrypoints.${name}.transport.lifecycle.requestacceptgracetimeout=5s`,
    ]),
    // Without it an Ingress would need an annotation of Traefik's own to be served with TLS.
    "--entrypoints.websecure.http.tls=true",
    `${ingress}=true`,
    `${ingress}.strictprefixmatching=true`,
    `${ingress}.allowemptyservices=true`,
    ...(isBalanced(cluster) ? [`${ingress}.ingressendpoint.publishedservice=${PLACE.namespace}/${PLACE.name}`] : []),
    ...(hasGatewayApi(cluster) ? [`${gateway}=true`, ...(isBalanced(cluster) ? status : [])] : []),
  ];
}

function pod(cluster: Cluster, version: string): object {
  const ping = { httpGet: { path: "/ping", port: PING_PORT }, timeoutSeconds: 5 };
  const container = {
    name: PLACE.name,
    image: imageOf(version),
    command: ["traefik", ...flags(cluster)],
    ports: PORTS.map(([name, port]) => ({
      name,
      containerPort: port,
      ...(!isBalanced(cluster) && { hostPort: port }),
    })),
    resources: { requests: { cpu: "50m", memory: "50Mi" } },
    readinessProbe: { ...ping, periodSeconds: 2 },
    livenessProbe: { ...ping, initialDelaySeconds: 60 },
    securityContext: UNPRIVILEGED,
  };
  return {
    ...ON_WORKERS,
    serviceAccountName: PLACE.name,
    priorityClassName: "system-cluster-critical",
    // A Gateway's listener must name the port that Traefik itself listens on, so that is 80 or 443 too.
    securityContext: { sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }] },
    containers: [container],
  };
}

function service({ addons }: Cluster): Manifest {
  const address = addons.ingress?.address;
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { ...PLACE, ...(address && { annotations: { "metallb.io/loadBalancerIPs": address } }) },
    spec: {
      type: "LoadBalancer",
      // Otherwise a part of the requests would go to a dead node's pod for a minute, and all would lose their sender.
      externalTrafficPolicy: "Local",
      selector: labelsOf(PLACE),
      ports: PORTS.map(([name, port]) => ({ name, port, targetPort: name })),
    },
  };
}

const STATUSES = [
  "gatewayclasses",
  "gateways",
  "httproutes",
  "grpcroutes",
  "tlsroutes",
  "backendtlspolicies",
  "listenersets",
];
const RULES = [
  rule("", ["services", "secrets", "configmaps", "namespaces", "nodes"], READ),
  rule("discovery.k8s.io", ["endpointslices"], READ),
  rule("networking.k8s.io", ["ingresses", "ingressclasses"], READ),
  rule("networking.k8s.io", ["ingresses/status"], ["update"]),
  rule(GATEWAY_GROUP, [...STATUSES, "referencegrants"], READ),
  rule(
    GATEWAY_GROUP,
    STATUSES.map((kind) => `${kind}/status`),
    ["update"],
  ),
];

const INGRESS_CLASS = {
  apiVersion: "networking.k8s.io/v1",
  kind: "IngressClass",
  metadata: { name: PLACE.name, annotations: { [DEFAULT_CLASS]: "true" } },
  spec: { controller: "traefik.io/ingress-controller" },
};
const GATEWAY_CLASS = {
  apiVersion: `${GATEWAY_GROUP}/v1`,
  kind: "GatewayClass",
  metadata: { name: PLACE.name },
  spec: { controllerName: "traefik.io/gateway-controller" },
};

/** A pod's host port is no socket, so the hosts' own check of their ports cannot see it. */
const takesItsPorts = (object: Manifest): boolean =>
  containersOf(object).some(({ ports = [] }) =>
    ports.some(({ hostPort }) => PORTS.some(([, port]) => port === hostPort)),
  );

export const ingress: Addon = {
  name: "ingress",
  title: "Traefik",
  key: KEY,
  isOn: ({ addons }) => addons.ingress?.enabled === true,
  version: { default: VERSION },
  after: ["load-balancer", "gateway-api"],
  images: (version) => [imageOf(version)],
  objects: (cluster, version) => [
    namespaceOf(PLACE, isBalanced(cluster) ? "baseline" : "privileged"),
    ...account(PLACE, RULES),
    INGRESS_CLASS,
    ...(hasGatewayApi(cluster) ? [GATEWAY_CLASS] : []),
    ...(isBalanced(cluster) ? [service(cluster)] : []),
    workload("DaemonSet", PLACE, pod(cluster, version), { minReadySeconds: 5 }),
  ],
  listeners: (cluster, { roles }) =>
    roles.includes("worker") && !isBalanced(cluster)
      ? PORTS.map(([, port]) => ({ program: "traefik", port, protocol: "tcp", open: true }))
      : [],
  *problems(cluster, isBroken) {
    const { enabled, address } = cluster.addons.ingress ?? {};
    if (!enabled || isBroken("hosts")) return;
    const isOpen = ({ effect }: { readonly effect: string }): boolean => effect === "PreferNoSchedule";
    if (!cluster.hosts.some(({ roles, taints }) => roles.includes("worker") && taints.every(isOpen)))
      yield keyProblem(KEY, "it runs on the workers that have no taint, and there is none", "Add one");
    if (address === undefined || isBroken(ADDRESSES_KEY)) return;
    if (balancerRanges(cluster).some((range) => isInRange(range, address))) return;
    yield keyProblem(`${KEY}.address`, `${address} is not among slipway:${ADDRESSES_KEY}`, "Add it there");
  },
  twin: {
    kinds: [...WORKLOAD_KINDS, "ingressclasses.networking.k8s.io"],
    is: (object, cluster) =>
      runs(object, PLACE.name) ||
      (!isBalanced(cluster) && takesItsPorts(object)) ||
      (object.kind === "IngressClass" &&
        (object.metadata.name === PLACE.name || object.metadata.annotations?.[DEFAULT_CLASS] === "true")),
  },
  customKinds: [`gatewayclasses.${GATEWAY_GROUP}`],
  addressed: [TRAEFIK_INGRESSES],
  proof: "ingress_answers",
};

import { broadcastAddress, endsOf, isInRange, networkAddress, rangeOf, rangesOverlap, contains } from "../addresses";
import { withRole, type Cluster } from "../cluster";
import type { Manifest } from "../manifest";
import { keyProblem, type IsBroken, type Problem } from "../problems";
import * as is from "../values";
import { ADDON_LABEL, TRAEFIK_INGRESSES, type Addon } from "./addon";
import { addonKey } from "./key";
import { ON_WORKERS, WORKLOAD_KINDS, controlPlaneTolerations, revisionOf, runs } from "./workloads";

const [KEY, VERSION, NAMESPACE] = ["addons.loadBalancer", "0.16.1", "metallb-system"];
const SUM = "bf25feebb7582ca7df845efd52ffbc2960d6cbf4cfc972f47fded9f788b67f0b";
const POOL = { name: "slipway", namespace: NAMESPACE };
export const ADDRESSES_KEY = `${KEY}.addresses`;

export const loadBalancerKey = addonKey({
  addresses: is.list(is.addressRange).default([]),
  version: is.version(VERSION, ">=0.16.0 <1.0.0", "MetalLB 0.16 and later").optional(),
});

export const balancerRanges = ({ addons: { loadBalancer } }: Cluster): readonly string[] =>
  loadBalancer?.enabled ? loadBalancer.addresses : [];

function patches(cluster: Cluster, version: string): Manifest[] {
  const ofPods = (kind: string, name: string, spec: object): Manifest => ({
    apiVersion: "apps/v1",
    kind,
    metadata: { name, namespace: NAMESPACE },
    spec: { template: { metadata: { labels: revisionOf(name, version, JSON.stringify(spec)) }, spec } },
  });
  const objectSelector = { matchExpressions: [{ key: ADDON_LABEL, operator: "DoesNotExist" }] };
  return [
    ofPods("Deployment", "controller", { tolerations: controlPlaneTolerations(cluster) }),
    ofPods("DaemonSet", "speaker", {
      ...ON_WORKERS,
      priorityClassName: "system-node-critical",
      tolerations: [{ operator: "Exists" }],
    }),
    // The webhook is a pod, which cannot run before a module has brought the network that `cni: none` waits for.
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "metallb-webhook-configuration" },
      webhooks: ["ipaddresspool", "l2advertisement"].map((kind) => ({
        name: `${kind}validationwebhook.metallb.io`,
        objectSelector,
      })),
    },
  ];
}

function* problems(cluster: Cluster, isBroken: IsBroken): Iterable<Problem> {
  const { hosts, network, kubernetes, addons } = cluster;
  const ranges = balancerRanges(cluster);
  const problem = (what: string, fix = "Use spare addresses of the workers' subnet"): Problem =>
    keyProblem(ADDRESSES_KEY, what, fix);
  if (addons.loadBalancer?.enabled && ranges.length === 0 && !isBroken(ADDRESSES_KEY))
    yield problem("is missing", "Give spare addresses of the workers' subnet, as in 10.0.0.200-10.0.0.220");
  if (ranges.length > 0 && !isBroken("hosts") && withRole(cluster, "worker").length === 0)
    yield problem("only workers answer for these addresses, and there is none", "Add worker to a host's roles");
  const { subnet } = network;
  const taken = [
    ...hosts.map(({ name, address }) => [address, `the address of ${name}`]),
    [kubernetes.endpoint.virtualIp, "the virtual IP"],
    [kubernetes.endpoint.address, "the API's endpoint"],
    [network.gateway, "the gateway"],
    ...network.dns.map((address) => [address, "a name server"]),
    ...(subnet ? [networkAddress(subnet), broadcastAddress(subnet)].map((end) => [end, `an end of ${subnet}`]) : []),
  ];
  for (const [index, range] of ranges.entries()) {
    const held = taken.filter(([address = ""]) => isInRange(range, address)).map((pair) => pair.join(", "));
    if (held.length > 0) yield problem(`${range} holds ${held.slice(0, 3).join("; and ")}`);
    else if (subnet && !endsOf(range).every((end) => contains(subnet, end)))
      yield problem(`${range} is not within network.subnet ${subnet}`);
    for (const key of ["podSubnet", "serviceSubnet"] as const) {
      if (rangesOverlap(range, rangeOf(kubernetes[key]))) yield problem(`${range} overlaps ${key} ${kubernetes[key]}`);
    }
    const earlier = ranges.slice(0, index).find((other) => rangesOverlap(range, other));
    if (earlier) yield problem(`${range} overlaps ${earlier}`, "List each address once");
  }
}

export const loadBalancer: Addon = {
  name: "load-balancer",
  title: "MetalLB",
  key: KEY,
  isOn: (cluster) => balancerRanges(cluster).length > 0,
  version: { default: VERSION },
  manifests: (version) => [
    {
      url: `https://raw.githubusercontent.com/metallb/metallb/v${version}/config/manifests/metallb-native.yaml`,
      sha256: version === VERSION ? SUM : undefined,
    },
  ],
  patches,
  objects: (cluster) => [
    {
      apiVersion: "metallb.io/v1beta1",
      kind: "IPAddressPool",
      metadata: POOL,
      spec: { addresses: balancerRanges(cluster) },
    },
    {
      apiVersion: "metallb.io/v1beta1",
      kind: "L2Advertisement",
      metadata: POOL,
      spec: { ipAddressPools: [POOL.name] },
    },
  ],
  listeners: (_, { roles }) =>
    roles.includes("worker")
      ? [
          { program: "speaker", port: 7946, protocol: "tcp", open: true },
          { program: "speaker", port: 7946, protocol: "udp", open: true },
          { program: "speaker", port: 9120, protocol: "tcp", open: false },
          { program: "speaker", port: 17472, protocol: "tcp", open: false },
        ]
      : [],
  problems,
  twin: {
    kinds: WORKLOAD_KINDS,
    is: (object) => ["metallb/speaker", "metallb-speaker", "metallb/controller"].some((path) => runs(object, path)),
  },
  customKinds: ["l2advertisements.metallb.io", "ipaddresspools.metallb.io"],
  generatedKinds: ["servicel2statuses", "servicebgpstatuses", "configurationstates"].map(
    (kind) => `${kind}.metallb.io`,
  ),
  // Without its Service, Traefik leaves the last address in each Ingress.
  addressed: [["services", "@.metadata.annotations.metallb\\.io/ip-allocated-from-pool"], TRAEFIK_INGRESSES],
  proof: "service_gets_an_address",
};

/** Seeded edits of a stack file with the hosts m1 and w1. */
import fc from "fast-check";
import schema from "../../stack.schema.json";
import { CRASHING_FLAGS, LATE_CRASHING_FLAG } from "./edits";
import { ADDRESS } from "./layouts";

const KUBELET = [
  ...[{ maxPods: "90" }, { kubeReserved: { cpu: "100m" } }, { serializeImagePulls: false }, { podPidsLimit: 4096 }],
  ...[{ maxpod: 9 }, { maxPods: "many" }, { cpuManagerPolicy: "static" }, { systemReserved: { memory: "900Gi" } }],
  ...[{ cgroupDriver: "nonsense" }, { staticPodURL: "::" }, { tlsCipherSuites: ["NONE"] }],
];

/**
 * What people would write for the keys that change a running cluster, right or wrong. Random text never gets that far.
 * The other modes of kube-proxy are left out, since they would load modules into the kernel that the lab shares.
 */
const LIKELY = {
  "hosts.*.roles": [["worker"], ["control-plane", "worker"], ["etcd"], ["control-plane", "etcd", "worker"]],
  "hosts.*.labels": [{ zone: "a" }, { "example.com/rack": "7" }, { "kubernetes.io/hostname": "other" }],
  "hosts.*.taints": [["dedicated=db:PreferNoSchedule"], [], ["dedicated"]],
  "hosts.*.address": ["10.6.0.99", ADDRESS.m1],
  "hosts.*.dataDir": ["/data"],
  "hosts.*.kubelet.config": KUBELET,
  "kubernetes.version": ["1.34.3", "1.34.99", "1.36.3", "1.33.0"],
  "kubernetes.podSubnet": ["10.200.0.0/16"],
  "kubernetes.nodePortRange": ["30000-32000", "20000-32767", "80-32767"],
  "kubernetes.flannel.version": ["0.28.99"],
  "kubernetes.endpoint.virtualIp": ["10.6.0.9", ADDRESS.w1],
  "kubernetes.endpoint.address": ["10.6.0.99", ADDRESS.m1],
  "kubernetes.endpoint.hostname": ["api.example.com"],
  "kubernetes.endpoint.port": [7443, 6443, 22, 2379],
  "kubernetes.apiServer.admissionPlugins": [["DenyServiceExternalIPs"], ["AlwaysDeny"], ["ImagePolicyWebhook"], []],
  "kubernetes.apiServer.eventTtl": ["2h", "soon"],
  "kubernetes.apiServer.audit.path": ["/var/log/audit/api.log", "/proc/audit.log", "/etc"],
  "kubernetes.apiServer.extraSans": [["api.example.com"], ["10.6.0.50"]],
  "kubernetes.apiServer.extraArgs": [
    ...[...CRASHING_FLAGS, LATE_CRASHING_FLAG, { "etcd-cafile": "/etc/passwd" }, { "authorization-mode": "Nod" }],
    ...[{ "max-requests-inflight": "500" }, { "service-account-issuer": "https://issuer.example.com" }, { v: "1" }],
  ],
  "kubernetes.controllerManager.extraArgs": [
    ...[{ "terminated-pod-gc-threshold": "100" }, { "node-monitor-period": "4s" }, { "root-ca-file": "/etc/passwd" }],
    ...[{ controllers: "*,nonsense" }, { "leader-elect-lease-duration": "1s" }, { "node-cidr-mask-size": "25" }],
  ],
  "kubernetes.scheduler.extraArgs": [{ v: "1" }, { config: "/etc/passwd" }, { "leader-elect-renew-deadline": "1h" }],
  "kubernetes.kubelet.config": KUBELET,
  "kubernetes.kubeProxy.mode": ["iptables", "userspace"],
  "kubernetes.dns.version": ["1.99.0"],
  "kubernetes.dns.upstreams": [["10.6.0.53"], ["127.0.0.1"], []],
  "etcd.version": ["3.6.99", "3.6.0"],
  "etcd.user": ["etcd", "nobody"],
  "etcd.backup.schedule": ["hourly", "every day"],
  "etcd.backup.directory": ["/srv/snapshots", "/proc/snapshots"],
  "containerd.version": ["2.2.99"],
  "containerd.registries": [{ "quay.example.com": { mirrors: ["http://10.6.0.99"] } }, { "no host": {} }],
  "downloads.mirror": ["http://10.6.0.1:1"],
  "pki.generation": [2, 3],
  "upgrade.maxUnavailable": ["1", "50%", "0"],
};

const ANY = ["x", "", 0, 7, -1, 1.5, true, "10.6.0.99", "10.9.0.0/24", "/etc/passwd", "1.2.3", "5m", ["x"], { x: 1 }];

function keysIn(node, path = []) {
  if (node.properties) return Object.entries(node.properties).flatMap(([key, each]) => keysIn(each, [...path, key]));
  if (path.join() === "slipway:hosts") return keysIn(node.additionalProperties, [...path, "*"]);
  return [[path.join(".").replace("slipway:", ""), node.examples ?? ANY]];
}

/** Every key of the schema, with values to try. */
const ALL = Object.fromEntries(keysIn(schema.properties.config));

function editOf(keys) {
  return fc.constantFrom(...keys).chain((key) => {
    if (!(key in ALL)) throw new Error(`The schema has no key ${key}`);
    const value = fc.constantFrom(...(LIKELY[key] ?? ALL[key]));
    return fc.tuple(fc.constantFrom("m1", "w1"), value).map(([host, value]) => [key.replace("*", host), value]);
  });
}

/** Gives pairs of a key and a value. Two in three are likely ones, and the rest have any key of the schema. */
export function randomEdits(seed, count) {
  // A key is drawn as often as it has likely values, so that the flags get their share.
  const likely = Object.entries(LIKELY).flatMap(([key, values]) => values.map(() => key));
  const edit = fc.oneof({ weight: 2, arbitrary: editOf(likely) }, { weight: 1, arbitrary: editOf(Object.keys(ALL)) });
  return fc.sample(edit, { seed, numRuns: count, unbiased: true });
}

export const asConfig = (key, value) =>
  `slipway:${key}`.split(".").reduceRight((inner, name) => ({ [name]: inner }), value);

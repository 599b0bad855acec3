import { execFileSync } from "node:child_process";
import { X509Certificate, createPublicKey } from "node:crypto";
import { dnsOf, kubeProxyOf } from "../../cli/import/services";
import { Findings } from "../../cli/import/reader";
import { planCluster } from "../../core/plan";
import { takeoverActions } from "../../core/plan/takeover";
import { CLUSTER_ID, bareFacts, clusterOf, inspectionsOf, problemsOf, seen } from "../support/stacks";

const made = execFileSync(
  "openssl",
  "req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=kubernetes -keyout -".split(" "),
  { encoding: "utf8", stdio: "pipe" },
);
const [key, cert] = made.match(/-----BEGIN[^]*?-----END.*\n/g);
const IMPORTED = {
  "slipway:takeOver": true,
  "slipway:pki": { ca: { cert, key }, serviceAccountKey: key },
  "slipway:etcd": { version: "3.5.21" },
  "slipway:kubernetes": { method: "kubeadm", cni: "none", apiServer: { encryptionConfig: "resources:\n  - {}\n" } },
};

function planOf(layers, found = () => ({})) {
  const cluster = clusterOf(...layers);
  const inspections = inspectionsOf(cluster, (host) => {
    const isControlPlane = host.roles.includes("control-plane");
    const kubeadm = {
      ...{ authority: new X509Certificate(cert).raw.toString("base64"), isControlPlane, kubelet: "1.34.3" },
      serviceAccountKey: createPublicKey(key).export({ type: "spki", format: "der" }).toString("base64"),
      ...{ etcd: isControlPlane ? "3.5.21" : undefined, nodes: cluster.hosts.map(({ name }) => name) },
    };
    const changes = found(host.name);
    return seen({ ...bareFacts(host), kubeadm: changes && { ...kubeadm, ...changes } });
  });
  return planCluster(cluster, CLUSTER_ID, undefined, inspections);
}

test("a cluster of kubeadm's gets one line, which points to import", () => {
  expect(problemsOf(() => planOf([]))).toEqual([expect.stringContaining("slipway import 10.0.0.11")]);
});

test("control planes are taken over one at a time, before any worker", () => {
  const actions = takeoverActions(planOf([IMPORTED]));
  expect(actions.map(({ host }) => host[0]).join("")).toBe("mmmww");
  expect(actions.slice(0, 4).map(({ wave }) => wave)).toEqual([0, 1, 2, 3]);
});

test.each([
  [{ authority: "other" }, "its CA is not the stack's"],
  [{ serviceAccountKey: "other" }, "its key for service accounts is not the stack's"],
  [{ kubelet: "1.33.4" }, "it runs Kubernetes 1.33.4, not 1.34.3"],
  [{ etcd: "3.5.16" }, "it runs etcd 3.5.16, not 3.5.21"],
  [{ etcd: undefined }, "its roles are not"],
  [{ nodes: ["stranger"] }, "it lacks the cluster's nodes stranger"],
  [undefined, "it is no part of the cluster that is being taken over"],
])("a host with %j is refused", (found, message) => {
  const [first] = clusterOf().hosts;
  const problems = problemsOf(() => planOf([IMPORTED], (name) => (name === first.name ? found : {})));
  expect(problems).toEqual([expect.stringContaining(message)]);
});

test("takeOver builds no new cluster on blank hosts", () => {
  expect(problemsOf(() => planOf([IMPORTED], () => undefined))).toEqual([
    expect.stringContaining("no host has a cluster to take over"),
  ]);
});

describe("kubeadm's own objects", () => {
  const object = (kind, name, more) => ({ kind, metadata: { name }, ...more });
  const coredns = (Corefile) => [
    object("ConfigMap", "coredns", { data: { Corefile } }),
    object("Deployment", "coredns", {
      spec: { replicas: 3, template: { spec: { containers: [{ image: "a:5000/coredns:v1.12.0" }] } } },
    }),
  ];

  test("a Corefile gives its upstreams and zones, and a line that would be lost is refused", () => {
    const text =
      ".:53 {\n errors\n forward . 10.1.1.1 {\n  max_concurrent 1000\n }\n}\ncorp.example:53 {\n forward . 10.2.2.2 # office\n}\n";
    const findings = new Findings();
    expect(dnsOf(coredns(text), findings)).toEqual({
      version: "1.12.0",
      replicas: 3,
      upstreams: ["10.1.1.1"],
      zones: { "corp.example": ["10.2.2.2"] },
    });
    expect(findings.obstacles).toEqual([]);
    dnsOf(coredns(text.replace("errors", "rewrite name a b")), findings);
    expect(findings.obstacles).toMatchObject([{ what: 'its Corefile has "rewrite name a b"' }]);
  });

  test("kube-proxy keeps the zeros that mean something, and is off where the cluster has none", () => {
    const data = {
      "config.conf": "mode: ipvs\nconntrack: { maxPerCore: 0, min: null }\nipvs: { syncPeriod: 0s, strictARP: true }\n",
    };
    expect(kubeProxyOf([object("DaemonSet", "kube-proxy"), object("ConfigMap", "kube-proxy", { data })])).toEqual({
      mode: "ipvs",
      config: { conntrack: { maxPerCore: 0 }, ipvs: { strictARP: true } },
    });
    expect(kubeProxyOf([])).toEqual({ mode: "none" });
  });
});

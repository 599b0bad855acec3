import { execFileSync } from "node:child_process";
import { parse } from "yaml";
import { monitoringKeys } from "../../components/openshift/infra-nodes/render";
import { installConfig } from "../../components/openshift/install/render";
import { loadCluster } from "../../core/config";
import { overlay } from "../../core/config/overlay";
import { CLIENT_SIGNER, SERVING_SIGNER, objectionTo } from "../../core/plan/certificate-requests";
import { installSettings, openshiftRecord, planOpenShift } from "../../core/plan/openshift";
import { CLUSTER_ID, OPENSHIFT, bareFacts, problemsOf, seen } from "../support/stacks";

const clusterOf = (...layers) => loadCluster(JSON.parse(JSON.stringify(layers.reduce(overlay, OPENSHIFT))), ".");
const HOUR = 3_600_000;

function planOf(cluster, bastion = {}, record = undefined, more = {}) {
  const facts = { ...bareFacts(cluster.hosts.find(({ name }) => name === "bastion")), ...more };
  const inspections = new Map([["bastion", seen({ ...facts, bastion: { ...facts.bastion, ...bastion } })]]);
  return planOpenShift({ cluster, clusterId: CLUSTER_ID, record, inspections, now: 100 * HOUR });
}

test.each([
  ["two control planes", { "slipway:hosts": { m3: undefined } }, /control-plane/],
  ["no bootstrap machine", { "slipway:hosts": { bootstrap: undefined } }, /bootstrap/],
  ["a machine with no MAC address", { "slipway:hosts": { m1: { macAddress: undefined } } }, /m1.macAddress/],
  ["ranges that overlap", { "slipway:openshift": { serviceNetwork: "10.128.0.0/16" } }, /overlaps/],
  ["a pull secret with no logins", { "slipway:openshift": { pullSecret: "{}" } }, /pullSecret: its value is not valid/],
  ["a release before 4.8", { "slipway:openshift": { distribution: "ocp", version: "4.7.1" } }, /4\.8/],
])("%s is refused", (_, change, message) => {
  expect(problemsOf(() => clusterOf(change)).join("\n")).toMatch(message);
});

test("a misspelt provider is the only problem, although its machines then lack MAC addresses", () => {
  const change = { "slipway:machines": { provider: "proxmx" }, "slipway:hosts": { m1: { macAddress: undefined } } };
  expect(problemsOf(() => clusterOf(change))).toEqual([expect.stringContaining('provider: "proxmx" is not valid')]);
});

test.each([
  ["4.8.57", "imageContentSources", undefined],
  ["4.20.2", "imageDigestSources", "Always"],
])("install-config.yaml for %s has that release's keys", (version, mirrorKey, policy) => {
  const pullSecret = '{"auths":{"a.example.com":{"auth":"aWQ6cGFzcwo="}}}';
  const mirrors = { "a.example.com/release": "b.example.com/release" };
  const cluster = clusterOf({
    "slipway:openshift": { distribution: "ocp", version, pullSecret, mirrors },
    "slipway:downloads": { proxy: "http://proxy:3128" },
  });
  const config = parse(
    installConfig({ ...cluster, openshift: { ...cluster.openshift, ca: "PEM" } }, "ssh-ed25519 AAAA"),
  );
  expect(config[mirrorKey]).toEqual([{ source: "a.example.com/release", mirrors: ["b.example.com/release"] }]);
  expect(config.additionalTrustBundlePolicy).toBe(policy);
  expect(config.proxy.noProxy).toBe(".prod.example.com,10.0.0.0/24");
  expect(config.compute).toEqual([{ name: "worker", replicas: 0, platform: {} }]);
});

test.each([
  ["4.10.0", ["grafana", "k8sPrometheusAdapter"]],
  ["4.11.0", ["k8sPrometheusAdapter"]],
  ["4.15.0", ["k8sPrometheusAdapter", "monitoringPlugin"]],
  ["4.16.0", ["metricsServer", "monitoringPlugin"]],
])("monitoring in %s has its own keys", (version, keys) => {
  expect(monitoringKeys(version).slice(7)).toEqual(keys);
});

describe("the plan", () => {
  const cluster = clusterOf();
  const madeAgo = (hours) => ({ madeAt: (100 - hours) * HOUR, settings: installSettings(cluster, CLUSTER_ID) });

  test.each([
    [1, [], false],
    [13, [], true],
    [13, ["bootstrap-0"], false],
  ])("with Ignition files of %d hours, taken by %j, makes new ones: %s", (hours, installed, makes) => {
    expect(planOf(cluster, { ignition: madeAgo(hours), installed }).makesIgnition).toBe(makes);
  });

  test("refuses to call a bastion existing that an unfinished run made as a VM", () => {
    const made = { ownerFile: { format: 1, clusterId: CLUSTER_ID, node: "bastion" }, machineProvider: "proxmox" };
    expect(problemsOf(() => planOf(cluster, {}, undefined, made))).toEqual([
      expect.stringContaining("it is existing, but bastion was made with proxmox and would now be deleted"),
    ]);
  });

  test("removes its only worker when that is confirmed", () => {
    const w = { address: "10.0.0.21", roles: "worker", macAddress: "02:00:00:00:00:21", installDisk: "/dev/sda" };
    const record = openshiftRecord(planOf(clusterOf({ "slipway:hosts": { w } })), { hostKey: "ssh-ed25519 AAAA" });
    expect(problemsOf(() => planOf(cluster, {}, record))).toEqual([expect.stringContaining("allowRemoval: [w]")]);
    expect(planOf(clusterOf({ "slipway:allowRemoval": "w" }), {}, record).leavers).toHaveLength(1);
  });

  test("tells a rebuilt bastion what is installed, and refuses another control plane", () => {
    const record = openshiftRecord(planOf(cluster), { hostKey: "ssh-ed25519 AAAA" });
    const plan = planOf(cluster, {}, record);
    expect(plan).toMatchObject({ makesIgnition: false, joiners: [], leavers: [] });
    expect(plan.forgotten.map((each) => each.split("-")[0])).toEqual(["bootstrapped", "m1", "m2", "m3"]);
    const m4 = { address: "10.0.0.14", roles: "master", macAddress: "02:00:00:00:00:14", installDisk: "/dev/sda" };
    const swapped = clusterOf({ "slipway:hosts": { m3: undefined, m4 } });
    expect(problemsOf(() => planOf(swapped, {}, record)).join()).toContain("installed with m1, m2, m3");
  });
});

describe("a certificate request", () => {
  const NODE = { name: "w.example.com", address: "10.0.0.21" };
  const BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null".split(" ");
  const requestFor = (group, ...more) =>
    execFileSync("openssl", ["req", "-new", ...key, "-subj", `/O=${group}/CN=system:node:${NODE.name}`, ...more], {
      stdio: "pipe",
    }).toString("base64");
  const client = {
    request: requestFor("system:nodes"),
    signerName: CLIENT_SIGNER,
    username: BOOTSTRAPPER,
    usages: ["client auth"],
  };
  const serving = {
    request: requestFor("system:nodes", "-addext", `subjectAltName=DNS:${NODE.name},IP:${NODE.address}`),
    ...{
      signerName: SERVING_SIGNER,
      username: `system:node:${NODE.name}`,
      groups: ["system:nodes"],
      usages: ["server auth"],
    },
  };

  const nodeThatIs = (status) => [
    { metadata: { name: NODE.name }, status: { conditions: [{ type: "Ready", status }] } },
  ];

  test.each([
    ["of a new node", client, [], undefined],
    ["to serve", serving, nodeThatIs("True"), undefined],
    ["for a node that runs", client, nodeThatIs("True"), expect.stringContaining("exists already")],
    ["for a node that runs and is not Ready", client, nodeThatIs("False"), expect.stringContaining("exists already")],
    ["for a node whose kubelet has gone silent", client, nodeThatIs("Unknown"), undefined],
    [
      "for another group",
      { ...client, request: requestFor("system:masters") },
      [],
      expect.stringContaining("is no node"),
    ],
    [
      "for another use",
      { ...serving, usages: ["client auth"] },
      nodeThatIs("True"),
      expect.stringContaining("also asks"),
    ],
    ["that is no request", { ...client, request: "AAAA" }, [], expect.stringContaining("cannot be read")],
  ])("%s is judged right", async (_, spec, registered, objection) => {
    expect(await objectionTo({ metadata: { name: "csr" }, spec }, [NODE], registered)).toEqual(objection);
  });
});

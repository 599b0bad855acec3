import * as pulumi from "@pulumi/pulumi";
import { utils } from "ssh2";
import {
  ClaimedHosts,
  ClusterIdentity,
  Hosts,
  ImageRegistry,
  KubeCluster,
  Modules,
  OpenShiftBastion,
  OpenShiftInstall,
  PkiAuthority,
  ProxmoxVMs,
  stepsOf,
} from "../../components";
import { prepareModules } from "../../components/applications/modules/prepare";
import { loadCluster } from "../../core/config";
import { planOpenShift } from "../../core/plan/openshift";
import { planCluster } from "../../core/plan";
import { shapeOf } from "../../core/plan/vm-changes";
import { kubernetes } from "../../stacks/kubernetes";
import { CLUSTER_ID, OPENSHIFT, bareFacts, clusterOf, recordFor, seen, inspectionsOf } from "../support/stacks";

async function namesIn(program) {
  const names = [];
  await pulumi.runtime.setMocks(
    { newResource: ({ inputs }) => ({ id: "id", state: inputs }), call: () => ({}) },
    "slipway",
    "test",
    true,
  );
  await pulumi.runtime.runInPulumiStack(async () => {
    pulumi.runtime.registerStackTransformation(({ resource }) => void names.push(resource));
    await program();
  });
  const urns = await Promise.all(names.map(({ urn }) => urn.promise()));
  return urns.map((urn) => urn.split("::").slice(2).join(" ")).sort();
}

const routesTo = (hosts) =>
  new Map(hosts.map(({ name, address }) => [name, { host: address, port: 22, user: "root" }]));
const bare = (cluster) => inspectionsOf(cluster, (host) => seen(bareFacts(host)));

function resourcesOf(settings) {
  const cluster = clusterOf({ "slipway:hosts": { m: { count: 1 }, w: { count: 1 } }, "slipway:kubernetes": settings });
  const plan = planCluster(cluster, CLUSTER_ID, undefined, bare(cluster));
  return namesIn(async () => {
    const [identity, pki] = [new ClusterIdentity("cluster"), new PkiAuthority("cluster", { cluster })];
    const hosts = new Hosts("cluster", { plan, routes: routesTo(cluster.hosts), steps: stepsOf(plan, identity, pki) });
    await kubernetes("cluster", { identity, pki, hosts, record: pulumi.output(recordFor(cluster)) });
    await hosts.staged;
  });
}

// A rename is a delete. A release may add lines to these snapshots, and may drop only those of Commands that have no delete.
test.each([
  ["binary with Flannel", {}],
  ["kubeadm with Calico", { method: "kubeadm", cni: "calico" }],
])("the resources of %s keep their names", async (_, settings) => {
  expect((await resourcesOf(settings)).join("\n")).toMatchSnapshot();
});

test("the resources of OpenShift keep their names", async () => {
  const cluster = loadCluster(OPENSHIFT, ".");
  const plan = planOpenShift({ cluster, clusterId: CLUSTER_ID, inspections: bare(cluster), now: 0 });
  const names = await namesIn(async () => {
    const hosts = new ClaimedHosts("cluster", { plan, routes: routesTo(cluster.hosts.slice(0, 1)), noProxy: "" });
    const sshKey = await new ClusterIdentity("cluster").sshKey();
    new OpenShiftInstall("cluster", { hosts, sshKey, bastion: new OpenShiftBastion("cluster", { hosts }) }).retire([]);
    await hosts.staged;
  });
  expect(names.join("\n")).toMatchSnapshot();
});

test("the resources of Proxmox keep their names", async () => {
  const image = { url: "https://example.com/a.img", sha256: "a".repeat(64) };
  const cluster = clusterOf({
    "slipway:network": { subnet: "10.0.0.0/24" },
    "slipway:machines": { provider: "proxmox", endpoint: "https://pve:8006", apiToken: "u@pve!t=s3cret", image },
  });
  const [proxmox, [first]] = [cluster.machines, cluster.hosts];
  const host = {
    ...first,
    ssh: { ...first.ssh, privateKey: utils.generateKeyPairSync("ecdsa", { bits: 256 }).private },
  };
  const vm = { vmId: 101, node: "pve", instanceId: "0a1b2c" };
  const plan = {
    vms: [{ ...vm, host, shape: shapeOf(first.vm), changes: [] }],
    places: new Map([[first.name, vm]]),
    images: { volumes: new Map(), downloads: [], stale: [] },
  };
  const names = await namesIn(async () => {
    new ProxmoxVMs("cluster", { cluster, proxmox, clusterId: CLUSTER_ID, plan });
  });
  expect(names.join("\n")).toMatchSnapshot();
});

test("the resources of the registry and of modules keep their names", async () => {
  const { registry, modules } = clusterOf({
    "slipway:registry": { password: "x" },
    "slipway:modules": { directory: "examples/modules", install: ["greetings"] },
  });
  const place = { address: "10.0.0.21:30500", node: "w-1", warnings: [] };
  const prepared = await prepareModules(modules, { registry: place.address, kubernetesVersion: "1.34.3" });
  const names = await namesIn(async () => {
    const cluster = new KubeCluster("cluster", { kubeconfig: pulumi.output(pulumi.unknown) });
    const own = new ImageRegistry("cluster", { registry, place });
    await own.run(cluster, {});
    await new Modules("cluster", { cluster, prepared, registry: own.login }).done;
  });
  expect(names.join("\n")).toMatchSnapshot();
});

import * as pulumi from "@pulumi/pulumi";
import { ClaimedHosts, ClusterIdentity, Hosts, OpenShiftBastion, OpenShiftInstall } from "../../components";
import { loadCluster } from "../../core/config";
import { planOpenShift } from "../../core/plan/openshift";
import { planCluster } from "../../core/plan";
import { kubernetes } from "../../stacks/kubernetes";
import { CLUSTER_ID, OPENSHIFT, bareFacts, clusterOf, recordFor, seen, sightingsOf } from "../support/stacks";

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
const bare = (cluster) => sightingsOf(cluster, (host) => seen(bareFacts(host)));

function resourcesOf(settings) {
  const cluster = clusterOf({ "slipway:hosts": { m: { count: 1 }, w: { count: 1 } }, "slipway:kubernetes": settings });
  const plan = planCluster(cluster, CLUSTER_ID, undefined, bare(cluster));
  return namesIn(async () => {
    const [identity, hosts] = [
      new ClusterIdentity("cluster"),
      new Hosts("cluster", { plan, routes: routesTo(cluster.hosts) }),
    ];
    await kubernetes("cluster", { identity, hosts, record: pulumi.output(recordFor(cluster)) });
  });
}

// A rename is a delete. A release may add lines to these snapshots, and must never change or remove one.
test.each([
  ["binary with Flannel", {}],
  ["kubeadm with Calico", { method: "kubeadm", cni: "calico" }],
])("the resources of %s keep their names", async (_, settings) => {
  expect((await resourcesOf(settings)).join("\n")).toMatchSnapshot();
});

test("the resources of OpenShift keep their names", async () => {
  const cluster = loadCluster(OPENSHIFT, ".");
  const plan = planOpenShift({ cluster, clusterId: CLUSTER_ID, sightings: bare(cluster), now: 0 });
  const names = await namesIn(async () => {
    const hosts = new ClaimedHosts("cluster", { plan, routes: routesTo(cluster.hosts.slice(0, 1)), noProxy: "" });
    const sshKey = await new ClusterIdentity("cluster").sshKey();
    new OpenShiftInstall("cluster", { hosts, sshKey, bastion: new OpenShiftBastion("cluster", { hosts }) });
  });
  expect(names.join("\n")).toMatchSnapshot();
});

import * as pulumi from "@pulumi/pulumi";
import { ClusterIdentity, Hosts } from "../../components";
import { planCluster } from "../../core/plan";
import { kubernetes } from "../../stacks/kubernetes";
import { CLUSTER_ID, bareFacts, clusterOf, recordFor, seen, sightingsOf } from "../support/stacks";

async function resourcesOf(settings) {
  const names = [];
  await pulumi.runtime.setMocks(
    { newResource: ({ inputs }) => ({ id: "id", state: inputs }), call: () => ({}) },
    "slipway",
    "test",
    true,
  );
  const cluster = clusterOf({ "slipway:hosts": { m: { count: 1 }, w: { count: 1 } }, "slipway:kubernetes": settings });
  const plan = planCluster(
    cluster,
    CLUSTER_ID,
    undefined,
    sightingsOf(cluster, (host) => seen(bareFacts(host))),
  );
  const routes = new Map(cluster.hosts.map(({ name, address }) => [name, { host: address, port: 22, user: "root" }]));
  await pulumi.runtime.runInPulumiStack(async () => {
    pulumi.runtime.registerStackTransformation(({ resource }) => void names.push(resource));
    const [identity, hosts] = [new ClusterIdentity("cluster"), new Hosts("cluster", { plan, routes })];
    await kubernetes("cluster", { identity, hosts, record: pulumi.output(recordFor(cluster)) });
  });
  const urns = await Promise.all(names.map(({ urn }) => urn.promise()));
  return urns.map((urn) => urn.split("::").slice(2).join(" ")).sort();
}

// A rename is a delete. A release may add lines to these snapshots, and must never change or remove one.
test.each([
  ["binary with Flannel", {}],
  ["kubeadm with Calico", { method: "kubeadm", cni: "calico" }],
])("the resources of %s keep their names", async (_, settings) => {
  expect((await resourcesOf(settings)).join("\n")).toMatchSnapshot();
});

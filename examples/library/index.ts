// A Pulumi program of your own: it builds a cluster from values in code, and then does more with it.
import { remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { kubernetes, loadCluster, survey, type Cluster } from "slipway";

export = async function main(): Promise<object> {
  const config = new pulumi.Config();
  const keys = {
    ...config.getObject<object>("more"),
    hosts: { solo: { address: config.require("address"), roles: ["control-plane", "worker"] } },
    kubernetes: { version: "1.37.2" },
  };
  const surveyed = await survey("edge", loadCluster(keys, process.cwd()) as Cluster);
  const outputs = await kubernetes("edge", surveyed);

  // The record is known last, once the cluster works.
  const connection = outputs.record.apply(() => surveyed.hosts.routeOf({ name: "solo" }));
  const create = "sudo kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes --output name";
  const listed = new remote.Command("nodes", { connection: pulumi.secret(connection), create });

  // The next run reads record and vault, so a program must export them.
  return { ...outputs, listed: listed.stdout };
};

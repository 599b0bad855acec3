// A Pulumi program of your own: it takes a host's address from another resource, builds a cluster, and does more with it.
import { local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { KubernetesCluster } from "slipway";

const config = new pulumi.Config();

// It stands for a VM of any provider, whose address is not known until it exists.
const machine = new local.Command("machine", {
  create: 'echo "$ADDRESS"',
  environment: { ADDRESS: config.require("address") },
});

const cluster = new KubernetesCluster("edge", {
  hosts: { solo: { address: machine.stdout, roles: ["control-plane", "worker"] } },
  kubernetes: { version: "1.37.2" },
  ...config.getObject<object>("more"),
});

const nodes = new remote.Command("nodes", {
  connection: cluster.connectionTo("solo"),
  create: "sudo kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes --output name",
});

// The next run and the slipway commands read this.
export const edge = cluster.state;
export const kubeconfig = cluster.kubeconfig;
export const listed = nodes.stdout;

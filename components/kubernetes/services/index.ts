import * as pulumi from "@pulumi/pulumi";
import type { Hosts } from "../../hosts";
import { dnsStep } from "./coredns";

export interface ClusterServicesArgs {
  readonly hosts: Hosts;
  /** What `Kubelets.confirmJoins` gives. */
  readonly joined: pulumi.Resource;
}

/** CoreDNS. kube-proxy runs under systemd, and is one of each node's steps. */
export class ClusterServices extends pulumi.ComponentResource {
  /** The whole cluster works. */
  readonly ready: pulumi.Resource;

  constructor(name: string, { hosts, joined }: ClusterServicesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ClusterServices", name, {}, opts);
    this.ready = hosts.clusterStep(this, { ...dnsStep(hosts.plan), after: [joined] });
    this.registerOutputs();
  }
}

import * as pulumi from "@pulumi/pulumi";
import type { Hosts } from "../../../hosts";
import { accessStep } from "./render";

export interface FlannelNetworkArgs {
  readonly hosts: Hosts;
  /** What `Kubelets.registerNodes` gives. */
  readonly registered: pulumi.Resource;
}

/** Flannel's rights in the API. flanneld itself runs under systemd, and is one of each node's steps. */
export class FlannelNetwork extends pulumi.ComponentResource {
  readonly applied: pulumi.Resource;

  constructor(name: string, { hosts, registered }: FlannelNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:FlannelNetwork", name, {}, opts);
    this.applied = hosts.clusterStep(this, { ...accessStep(), after: [registered] });
    this.registerOutputs();
  }
}

import * as pulumi from "@pulumi/pulumi";
import type { Hosts } from "../../../hosts";
import type { Membership } from "../../kubelets";
import { calicoStep } from "./render";

export interface CalicoNetworkArgs {
  readonly hosts: Hosts;
  readonly membership: Membership;
}

/** Calico with VXLAN, from upstream's manifest. */
export class CalicoNetwork extends pulumi.ComponentResource {
  readonly ready: readonly pulumi.Resource[];

  constructor(name: string, { hosts, membership }: CalicoNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:CalicoNetwork", name, {}, opts);
    const { cluster, versions } = hosts.plan;
    this.ready = [hosts.clusterStep(this, { ...calicoStep(cluster, versions), after: [membership.admitted] })];
    this.registerOutputs();
  }
}

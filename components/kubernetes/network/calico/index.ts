import * as pulumi from "@pulumi/pulumi";
import type { Hosts } from "../../../hosts";
import { calicoStep } from "./render";

export interface CalicoNetworkArgs {
  readonly hosts: Hosts;
  /** What `Kubelets.registerNodes` gives. */
  readonly registered: pulumi.Resource;
}

/** Calico with VXLAN, from upstream's manifest. */
export class CalicoNetwork extends pulumi.ComponentResource {
  readonly applied: pulumi.Resource;

  constructor(name: string, { hosts, registered }: CalicoNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:CalicoNetwork", name, {}, opts);
    const { cluster, versions } = hosts.plan;
    this.applied = hosts.clusterStep(this, { ...calicoStep(cluster, versions), after: [registered] });
    this.registerOutputs();
  }
}

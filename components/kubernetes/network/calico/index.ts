import * as pulumi from "@pulumi/pulumi";
import { calico } from "../../../../core/config/addons/calico";
import type { Hosts } from "../../../hosts";
import { addonStep } from "../../addons/render";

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
    const step = addonStep(hosts.plan, { addon: calico, version: hosts.plan.versions.calico });
    this.applied = hosts.clusterStep(this, { ...step, after: [registered] });
    this.registerOutputs();
  }
}

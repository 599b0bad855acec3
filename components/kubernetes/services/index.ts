import * as pulumi from "@pulumi/pulumi";
import { addonsOf } from "../../../core/config/addons";
import { calico } from "../../../core/config/addons/calico";
import { coredns } from "../../../core/config/addons/coredns";
import type { Hosts } from "../../hosts";
import { addonStep } from "../addons/render";

export interface ClusterServicesArgs {
  readonly hosts: Hosts;
  /** What `Kubelets.confirmJoins` gives. */
  readonly joined: pulumi.Resource;
}

/** CoreDNS, and then the add-ons of `slipway:addons`. kube-proxy runs under systemd, and is one of each node's steps. */
export class ClusterServices extends pulumi.ComponentResource {
  /** The whole cluster works. */
  readonly ready: readonly pulumi.Resource[];

  constructor(name: string, { hosts, joined }: ClusterServicesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ClusterServices", name, {}, opts);
    const steps = new Map<string, pulumi.Resource>();
    for (const chosen of addonsOf(hosts.plan).filter(({ addon }) => addon !== calico)) {
      const earlier = [coredns.name, ...(chosen.addon.after ?? [])].map((each) => steps.get(each));
      const step = { ...addonStep(hosts.plan, chosen), after: [joined, ...earlier] };
      steps.set(chosen.addon.name, hosts.clusterStep(this, step));
    }
    this.ready = [...steps.values()];
    this.registerOutputs();
  }
}

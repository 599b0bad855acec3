import * as pulumi from "@pulumi/pulumi";
import { isNode } from "../../core/config";
import type { Hosts, Steps } from "../hosts";
import { containerdSecrets } from "./containerd";
import { runtimeStep } from "./render";

export interface HostRuntimeArgs {
  readonly hosts: Hosts;
}

/** OS packages and the firewall on every host; the kernel, containerd, runc and the CNI plugins on every node. */
export class HostRuntime extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, { hosts }: HostRuntimeArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:HostRuntime", name, {}, opts);
    const { plan } = hosts;
    this.steps = hosts.rollOut(this, plan.cluster.hosts, (host) => ({
      ...runtimeStep(plan, host),
      secrets: () => (isNode(host) ? containerdSecrets(plan.cluster) : {}),
    }));
    this.registerOutputs();
  }
}

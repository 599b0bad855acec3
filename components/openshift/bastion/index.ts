import type { remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { bastionOf } from "../../../core/config/openshift";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import type { ClaimedHosts } from "../../hosts/claimed";
import type { Step } from "../../hosts/step";
import { balancerStep } from "./balancer";
import { dnsStep, recordsStep } from "./dns";
import { toolsStep } from "./tools";
import { webSecrets, webStep, type Served } from "./web";

export interface OpenShiftBastionArgs {
  readonly hosts: ClaimedHosts<OpenShiftPlan>;
}

/** DNS, DHCP, the balancer, network boot and OpenShift's own programs, on one host. */
export class OpenShiftBastion extends pulumi.ComponentResource {
  readonly tools: remote.Command;
  readonly dns: remote.Command;
  readonly balancer: remote.Command;
  /** Every record has been seen to resolve. */
  readonly records: remote.Command;

  constructor(
    name: string,
    private readonly args: OpenShiftBastionArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:OpenShiftBastion", name, {}, opts);
    const { plan } = args.hosts;
    this.tools = this.step(toolsStep(plan.cluster));
    this.dns = this.step({ ...dnsStep(plan), after: [this.tools] });
    this.records = this.step({ ...recordsStep(plan.cluster), after: [this.dns] });
    this.balancer = this.step({ ...balancerStep(plan), after: [this.tools] });
  }

  /** Once this is done, a machine that boots installs itself. */
  serve(served: pulumi.Output<Served>): remote.Command {
    const { plan } = this.args.hosts;
    const web = this.step({
      ...webStep(plan),
      secrets: () => served.apply((known) => webSecrets(plan.cluster, known)),
      after: [this.records, this.balancer],
    });
    this.registerOutputs();
    return web;
  }

  private step(step: Step): remote.Command {
    const { hosts } = this.args;
    return hosts.step(this, bastionOf(hosts.plan.cluster), step);
  }
}

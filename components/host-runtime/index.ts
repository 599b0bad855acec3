import * as pulumi from "@pulumi/pulumi";
import { nodesOf, type Host } from "../../core/config";
import { factsOf } from "../../core/plan";
import type { Hosts, Prerequisite, Steps } from "../hosts";
import { containerdSecrets } from "./containerd";
import { prepareStep } from "./prepare";
import { runtimeStep } from "./render";

export interface HostRuntimeArgs {
  readonly hosts: Hosts;
  /** What must be done before any host in service is touched. */
  readonly after?: readonly Prerequisite[];
  /** Done once the nodes that are behind have been drained and upgraded. */
  readonly upgraded?: Prerequisite;
}

/** OS packages, the firewall and the downloads on every host; the kernel and containerd on every node. */
export class HostRuntime extends pulumi.ComponentResource {
  readonly steps: Steps;
  private readonly prepared: Steps;

  constructor(
    name: string,
    private readonly args: HostRuntimeArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:HostRuntime", name, {}, opts);
    const { hosts, after, upgraded } = args;
    const { plan } = hosts;
    this.prepared = new Map(
      plan.cluster.hosts.map((host) => [host.name, hosts.step(this, host, { ...prepareStep(plan, host), after })]),
    );
    this.steps = hosts.rollOut(this, nodesOf(plan.cluster), (host) => ({
      ...runtimeStep(plan, host),
      secrets: () => containerdSecrets(plan.cluster),
      after: [this.prepared.get(host.name), this.waitsForUpgrade(host) ? upgraded : undefined],
    }));
    this.registerOutputs();
  }

  /** What a step on this host waits for. In an upgrade nothing vital stops until every host has its downloads. */
  staged(host: Host): Prerequisite[] {
    const isVital = host.roles.some((role) => role !== "worker");
    return this.args.hosts.plan.upgrade.isUnderWay && isVital
      ? [...this.prepared.values()]
      : [this.prepared.get(host.name)];
  }

  waitsForUpgrade({ name }: Host): boolean {
    const { upgrade, sightings } = this.args.hosts.plan;
    return upgrade.nodes.length > 0 && (factsOf(sightings, name)?.ledgers.includes("runtime") ?? false);
  }
}

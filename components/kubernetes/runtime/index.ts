import * as pulumi from "@pulumi/pulumi";
import { nodesOf, type Host } from "../../../core/config";
import { factsOf } from "../../../core/plan";
import type { Hosts, Prerequisite, Steps } from "../../hosts";
import type { Image } from "../../../core/supply/images/archive";
import { containerdSecrets } from "./containerd";
import { prepareStep } from "./prepare";
import { runtimeStep } from "./render";

export interface HostRuntimeArgs {
  readonly hosts: Hosts;
  /** What must be done before any host in service is touched. */
  readonly after?: readonly Prerequisite[];
  /** Done once the nodes that are behind have been drained and upgraded. */
  readonly upgraded?: Prerequisite;
  /** Gives those that are loaded straight into a node's containerd. */
  readonly imagesOf?: (host: Host) => readonly Image[];
}

/** OS packages, the firewall and the downloads on every host; the kernel and containerd on every node. */
export class HostRuntime extends pulumi.ComponentResource {
  readonly steps: Steps;
  private readonly prepared: Map<string, pulumi.Resource>;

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
    const nodes = nodesOf(plan.cluster);
    // In an upgrade the new control plane's images are needed before containerd has its turn.
    const loadsEarly = (host: Host): boolean => plan.upgrade.isUnderWay && this.hasRun(host, "runtime");
    for (const host of nodes.filter(loadsEarly)) this.loadImages(host, this.prepared);
    const steps = new Map(
      hosts.rollOut(this, nodes, (host) => ({
        ...runtimeStep(plan, host),
        secrets: () => containerdSecrets(plan.cluster),
        after: [this.prepared.get(host.name), this.waitsForUpgrade(host) ? upgraded : undefined],
      })),
    );
    for (const host of nodes.filter((node) => !loadsEarly(node))) this.loadImages(host, steps);
    this.steps = steps;
    this.registerOutputs();
  }

  private hasRun({ name }: Host, step: string): boolean {
    return factsOf(this.args.hosts.plan.inspections, name)?.begunSteps.includes(step) ?? false;
  }

  /** Follows the host's step in `steps`, and takes its place there. */
  private loadImages(host: Host, steps: Map<string, pulumi.Resource>): void {
    const images = this.args.imagesOf?.(host) ?? [];
    if (images.length === 0 && !this.hasRun(host, "images")) return;
    const settings = { image: images.map(({ name, descriptor }) => `${name} ${descriptor.digest}`) };
    const step = { name: "images", settings, after: [steps.get(host.name)] };
    steps.set(host.name, this.args.hosts.deliver(this, host, "load", { images }, step));
  }

  /** What a step on this host waits for. In an upgrade no etcd member or API server stops until every host has its downloads. */
  staged(host: Host): Prerequisite[] {
    const isControlPlaneOrEtcd = host.roles.some((role) => role !== "worker");
    return this.args.hosts.plan.upgrade.isUnderWay && isControlPlaneOrEtcd
      ? [...this.prepared.values()]
      : [this.prepared.get(host.name)];
  }

  waitsForUpgrade(host: Host): boolean {
    return this.args.hosts.plan.upgrade.nodes.length > 0 && this.hasRun(host, "runtime");
  }
}

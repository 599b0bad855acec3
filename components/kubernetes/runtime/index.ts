import * as pulumi from "@pulumi/pulumi";
import { isControlPlaneOrEtcd, nodesOf, type Host } from "../../../core/config";
import { hasBegun } from "../../../core/plan";
import type { Image } from "../../../core/supply/images/archive";
import type { Hosts, Prerequisite, Step, Steps } from "../../hosts";
import { hasHostStep } from "../host-settings/render";

export interface HostRuntimeArgs {
  readonly hosts: Hosts;
  /** What must be done before any host in service is touched. */
  readonly after?: readonly Prerequisite[];
  /** Gives those that are loaded straight into a node's containerd. */
  readonly imagesOf?: (host: Host) => readonly Image[];
}

/** OS packages, the firewall and the downloads on every host; containerd on the control planes; and the nodes' images. */
export class HostRuntime extends pulumi.ComponentResource {
  private readonly preparations: Map<string, pulumi.Resource>;
  private readonly withImages = new Set<string>();

  constructor(
    name: string,
    private readonly args: HostRuntimeArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:HostRuntime", name, {}, opts);
    const { hosts, after } = args;
    const { plan } = hosts;
    const prepared = plan.cluster.hosts.map(
      (host) =>
        [host.name, hosts.sequence(this, host, { name: "prepare", after }, [hosts.steps.on(host, "prepare")])] as const,
    );
    this.preparations = new Map(prepared);
    // A worker's own settings are a part of its `node` resource.
    const early = plan.cluster.hosts.filter((host) => isControlPlaneOrEtcd(host) && hasHostStep(plan, host));
    const stepOf = (host: Host): Step => ({
      ...hosts.steps.on(host, "host"),
      after: [this.preparations.get(host.name)],
    });
    for (const [host, set] of hosts.rollOut(this, early, stepOf, { liveBy: "prepare" }))
      this.preparations.set(host, set);
    // In an upgrade the new images are needed before containerd has its turn.
    const running = nodesOf(plan.cluster).filter((host) => plan.upgrade.isUnderWay && hasBegun(plan, host, "runtime"));
    for (const [host, loaded] of this.loadImages(running, this.preparations)) this.preparations.set(host, loaded);
    this.registerOutputs();
  }

  /** What a step on this host waits for. In an upgrade no etcd member or API server stops until every host has its downloads. */
  prepared(host: Host): Prerequisite[] {
    return this.args.hosts.plan.upgrade.isUnderWay && isControlPlaneOrEtcd(host)
      ? [...this.preparations.values()]
      : [this.preparations.get(host.name)];
  }

  /** No step follows on these hosts until the resource that `declare` makes is done. That one waits for every host's downloads. */
  holdFor(hosts: readonly Host[], declare: (after: readonly Prerequisite[]) => pulumi.Resource): void {
    const held = declare([...this.preparations.values()]);
    for (const { name } of hosts) this.preparations.set(name, held);
  }

  /** containerd and its images on these control planes, which cannot wait for their `node` resource. */
  install(controlPlanes: readonly Host[], after?: Prerequisite): Steps {
    const { hosts } = this.args;
    const installed = hosts.rollOut(this, controlPlanes, (host) => ({
      ...hosts.steps.on(host, "runtime"),
      after: [this.preparations.get(host.name), after],
    }));
    return this.loadImages(controlPlanes, installed);
  }

  /** Follows each node's resource in `after`, unless the node has its images already. Gives each node's last resource. */
  loadImages(nodes: readonly Host[], after: Steps): Steps {
    const { hosts, imagesOf } = this.args;
    const last = new Map(after);
    for (const host of nodes.filter(({ name }) => !this.withImages.has(name))) {
      this.withImages.add(host.name);
      const images = imagesOf?.(host) ?? [];
      if (images.length === 0 && !hasBegun(hosts.plan, host, "images")) continue;
      const settings = { image: images.map(({ name, descriptor }) => `${name} ${descriptor.digest}`) };
      const step = { name: "images", settings, after: [after.get(host.name)] };
      last.set(host.name, hosts.deliver(this, host, "load", { images }, step));
    }
    return last;
  }
}

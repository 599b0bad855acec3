import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { refuse, withRole, type Host } from "../../core/config";
import { orderFor, type Plan } from "../../core/plan";
import { carriedTo } from "../../core/supply/bundle/carried";
import { noProxy } from "../../core/supply/artifacts";
import { invocationOf } from "../../core/steps/invocation";
import { onceApplied } from "./applied";
import { ClaimedHosts, type ClaimedHostsArgs, type Step } from "./claimed";
import { slipwayCommand } from "./slipway-command";

export type { Prerequisite } from "./applied";
export type { Step } from "./claimed";
export type HostsArgs = Omit<ClaimedHostsArgs<Plan>, "noProxy">;

/** A step's resource on each host that has it, by the host's name. */
export type Steps = ReadonlyMap<string, pulumi.Resource>;

/** The hosts of a Kubernetes cluster. */
export class Hosts extends ClaimedHosts<Plan> {
  /** The control plane that runs the steps that concern the whole cluster. Any would do. */
  readonly primaryControlPlane: Host;

  constructor(prefix: string, args: HostsArgs, opts?: pulumi.ComponentResourceOptions) {
    const { cluster } = args.plan;
    super(prefix, { ...args, noProxy: noProxy(cluster) }, opts);
    this.primaryControlPlane =
      withRole(cluster, "control-plane")[0] ?? refuse("slipway:hosts", "no host is a control plane", "Add one");
    for (const host of cluster.hosts) {
      const files = carriedTo(args.plan, host);
      if (files.length === 0) continue;
      const step = { name: "binaries", settings: { pin: files.map(({ url, sum }) => `${url} ${sum}`) } };
      this.prepared.set(host.name, this.deliver(this, host, "push", { files }, step));
    }
  }

  /** Its name holds no host's, so it can move to another host. */
  clusterStep(parent: pulumi.Resource, step: Step, host = this.primaryControlPlane): pulumi.Resource {
    return this.declare(parent, step.name, host, step);
  }

  /**
   * The same step on many hosts: where it is new all at once, and where it serves in the plan's careful order.
   * @param newFirst Whether those that serve wait for the new ones, which can then stand in for them.
   */
  rollOut(parent: pulumi.Resource, hosts: readonly Host[], stepOf: (host: Host) => Step, newFirst = false): Steps {
    const steps = new Map<string, pulumi.Resource>();
    if (hosts[0] === undefined) return steps;
    const { free, waves } = orderFor(this.plan, hosts, stepOf(hosts[0]).name);
    const declare = (wave: readonly Host[], earlier: readonly pulumi.Resource[]): pulumi.Resource[] =>
      wave.map((host) => {
        const step = stepOf(host);
        const resource = this.step(parent, host, { ...step, after: [...(step.after ?? []), ...earlier] });
        steps.set(host.name, resource);
        return resource;
      });
    const fresh = declare(free, []);
    waves.reduce<pulumi.Resource[]>((earlier, wave) => declare(wave, earlier), newFirst ? fresh : []);
    return steps;
  }

  /**
   * A step that checks and records what this machine has sent the host just before. Both run, or neither.
   * @param verb The one of `slipway internal` that sends it.
   */
  deliver(parent: pulumi.Resource, host: Host, verb: string, payload: object, step: Step): pulumi.Resource {
    const invocation = invocationOf(this.plan, host, this.routeOf(host), step);
    const sent = new local.Command(
      `${this.prefix}-${host.name}-${verb}`,
      {
        create: slipwayCommand(verb),
        stdin: pulumi.secret(this.pinnedRouteOf(host).apply((route) => JSON.stringify({ route, ...payload }))),
        environment: { SLIPWAY_REVISION: invocation.revision },
        addPreviousOutputInEnv: false,
      },
      {
        parent,
        dependsOn: onceApplied([this.claimOf(host.name), ...(step.after ?? [])]),
        ignoreChanges: this.ignoredWhileAway(host, ["create", "stdin", "environment"]),
      },
    );
    return this.declare(parent, `${host.name}-${step.name}`, host, { ...step, after: [sent] }, invocation);
  }
}

import { join, relative } from "node:path";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { refuse, withRole, type Host } from "../../core/config";
import { orderFor, type Plan } from "../../core/plan";
import { kubernetesPrograms, noProxy, pinsOf, programArtifact } from "../steps/artifacts";
import { invocationOf } from "../steps/invocation";
import { ClaimedHosts, type ClaimedHostsArgs, type Step } from "./claimed";
import type { PushOrder } from "./push";
import { slipwayCommand } from "./slipway-command";

export type { Prerequisite, Step } from "./claimed";
export type HostsArgs = Omit<ClaimedHostsArgs<Plan>, "noProxy">;

/** A step's resource on each host that has it, by the host's name. */
export type Steps = ReadonlyMap<string, pulumi.Resource>;

/** The hosts of a Kubernetes cluster. */
export class Hosts extends ClaimedHosts<Plan> {
  /** The control plane that runs the steps that concern the whole cluster. Any would do. */
  readonly speaker: Host;

  constructor(prefix: string, args: HostsArgs, opts?: pulumi.ComponentResourceOptions) {
    const { cluster } = args.plan;
    super(prefix, { ...args, noProxy: noProxy(cluster) }, opts);
    this.speaker =
      withRole(cluster, "control-plane")[0] ?? refuse("slipway:hosts", "no host is a control plane", "Add one");
    for (const host of cluster.hosts) {
      if (cluster.downloads.binaries !== undefined) this.pushBinaries(host, cluster.downloads.binaries);
    }
  }

  /** Its name holds no host's, so it can move to another host. */
  clusterStep(parent: pulumi.Resource, step: Step, host = this.speaker): pulumi.Resource {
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

  private pushBinaries(host: Host, folder: string): void {
    const { cluster } = this.plan;
    const programs = kubernetesPrograms(cluster, host).map((name) => ({
      name,
      artifact: programArtifact(cluster, name),
    }));
    const spec = { name: "binaries", settings: { pin: programs.flatMap(({ artifact }) => pinsOf(cluster, artifact)) } };
    const invocation = invocationOf(this.plan, host, this.routeOf(host), spec);
    const order = this.pinnedRouteOf(host).apply((route): PushOrder => ({
      route,
      files: programs.map(({ name, artifact }) => ({
        path: relative(".", join(folder, name)),
        url: artifact.url,
        sum: artifact.sha256 ?? "",
      })),
    }));
    const pushed = new local.Command(
      `${this.prefix}-${host.name}-push`,
      {
        create: slipwayCommand("push"),
        stdin: pulumi.secret(order.apply((known) => JSON.stringify(known))),
        environment: { SLIPWAY_REVISION: invocation.revision },
        addPreviousOutputInEnv: false,
      },
      {
        parent: this,
        dependsOn: this.claimOf(host.name),
        ignoreChanges: this.ignoredWhileAway(host, ["create", "stdin", "environment"]),
      },
    );
    this.prepared.set(
      host.name,
      this.declare(this, `${host.name}-binaries`, host, { ...spec, after: [pushed] }, invocation),
    );
  }
}

import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { isControlPlaneOrEtcd, nodesOf, type Host } from "../../core/config";
import { orderFor } from "../../core/plan";
import { SMALL_WAVE, mostLargeWaves } from "../../core/plan/order";
import type { Hosts, Prerequisite, Step, Steps } from "../hosts";
import { onceApplied, requireApplied } from "../hosts/applied";

export interface NodesArgs {
  readonly hosts: Hosts;
  /** What a node's steps wait for, beside the wave before. */
  readonly after: (host: Host) => readonly Prerequisite[];
  /** Steps that follow a node's own. */
  readonly moreSteps?: (host: Host) => readonly Step[];
}

/** One Command for each node, which runs its steps and waits for its Node. So `maxUnavailable` counts hosts, and not steps. */
export class Nodes extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, { hosts, after, moreSteps }: NodesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:Nodes", name, {}, opts);
    const { cluster } = hosts.plan;
    const steps = new Map<string, pulumi.Resource>();
    const declare = (wave: readonly Host[], earlier: readonly pulumi.Resource[]): pulumi.Resource[] =>
      wave.map((host) => {
        const own = { name: "node", settings: { cni: cluster.kubernetes.cni }, after: [...after(host), ...earlier] };
        const resource = hosts.sequence(this, host, own, [...hosts.steps.ofNode(host), ...(moreSteps?.(host) ?? [])]);
        steps.set(host.name, resource);
        return resource;
      });
    let ends = 0;
    const endOf = (wave: readonly pulumi.Resource[]): pulumi.Resource => {
      const own = `${name}-wave-${++ends}`;
      const options = { parent: this, dependsOn: onceApplied(wave) };
      return requireApplied(own, new local.Command(own, { addPreviousOutputInEnv: false }, options));
    };

    const { free, waves } = orderFor(hosts.plan, nodesOf(cluster), "kubelet");
    declare(free, []);
    waves.reduce<pulumi.Resource[]>(
      (earlier, wave) => declare(wave, earlier.length > SMALL_WAVE ? [endOf(earlier)] : earlier),
      [],
    );
    // Their number follows from the stack file alone, or the preview after an install would show new ones.
    const workers = cluster.hosts.filter((host) => !isControlPlaneOrEtcd(host));
    const most = mostLargeWaves(workers.length, cluster.upgrade.maxUnavailable);
    while (ends < most) endOf([]);
    this.steps = steps;
    this.registerOutputs();
  }
}

import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { isNode, refuse, withRole, type Host } from "../../core/config";
import { orderFor, type Plan } from "../../core/plan";
import { sequenceOf, stagedFor } from "../../core/steps/sequence";
import type { Payload } from "../../core/steps/spec";
import { noProxy } from "../../core/supply/artifacts";
import { carriedTo } from "../../core/supply/bundle/carried";
import { ifKnown } from "../outputs";
import { onceApplied } from "./applied";
import { ClaimedHosts, type ClaimedHostsArgs } from "./claimed";
import { invoke } from "./inputs";
import { slipwayCommand } from "./slipway-command";
import type { ClusterSteps, Step, Steps } from "./step";

export type { Prerequisite } from "./applied";
export type { Step, Steps } from "./step";

export interface HostsArgs extends Omit<ClaimedHostsArgs<Plan>, "noProxy" | "filesOf"> {
  /** What `stepsOf` gives. */
  readonly steps: ClusterSteps;
}

function stagedOf(steps: readonly Step[]): pulumi.Output<readonly string[]> {
  const secrets = pulumi.all(steps.map(({ keyed }) => keyed?.secrets(keyed.keys))) as pulumi.Output<Payload[]>;
  return secrets.apply((known) => steps.flatMap((step, index) => stagedFor(step, known[index])));
}

/** The hosts of a Kubernetes cluster. */
export class Hosts extends ClaimedHosts<Plan> {
  /** The control plane that runs the steps that concern the whole cluster. Any would do. */
  readonly primaryControlPlane: Host;
  readonly steps: ClusterSteps;

  constructor(prefix: string, args: HostsArgs, opts?: pulumi.ComponentResourceOptions) {
    const { plan, steps } = args;
    const filesOf: ClaimedHostsArgs<Plan>["filesOf"] = (host) => ({
      staged: stagedOf([steps.on(host, "prepare"), ...(isNode(host) ? steps.ofNode(host) : [])]),
      carried: carriedTo(plan, host),
    });
    super(prefix, { ...args, filesOf, noProxy: noProxy(plan.cluster) }, opts);
    this.steps = steps;
    this.primaryControlPlane =
      withRole(plan.cluster, "control-plane")[0] ?? refuse("slipway:hosts", "no host is a control plane", "Add one");
  }

  /** Its name holds no host's, so it can move to another host. */
  clusterStep(parent: pulumi.Resource, step: Step, host = this.primaryControlPlane): pulumi.Resource {
    return this.declareStep(parent, step.name, host, step);
  }

  /** Several steps as one resource, which has the name, the settings and the prerequisites of `own`. */
  sequence(parent: pulumi.Resource, host: Host, own: Step, steps: readonly Step[]): pulumi.Resource {
    const parts = steps.map((step) => ({
      step,
      invocation: invoke(this.plan, host, step),
      isKeyed: step.keyed !== undefined,
    }));
    const { command, input } = sequenceOf(this.plan, host, this.routeOf(host), own, parts);
    const secrets = pulumi.all(parts.map(({ step, invocation }) => this.secretsOf(step, invocation)));
    const text = (secrets as pulumi.Output<Payload[]>).apply(input);
    // The stage has waited for the certificates already, and to list them as each node's dependencies would swell the state.
    const stdin = pulumi.output(ifKnown(text).then((known) => known ?? text));
    return this.declare(parent, `${host.name}-${own.name}`, host, { create: command, stdin, after: own.after });
  }

  /**
   * The same step on control planes or etcd members: where it is new all at once, and where it serves one at a time.
   * @param newFirst Whether those that serve wait for the new ones, which can then stand in for them.
   * @param liveBy The step that shows a host to be in service, if this one may be new on such a host.
   */
  rollOut(
    parent: pulumi.Resource,
    hosts: readonly Host[],
    stepOf: (host: Host) => Step,
    { newFirst = false, liveBy }: { newFirst?: boolean; liveBy?: string } = {},
  ): Steps {
    const steps = new Map<string, pulumi.Resource>();
    if (hosts[0] === undefined) return steps;
    const { free, waves } = orderFor(this.plan, hosts, liveBy ?? stepOf(hosts[0]).name);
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
    const invocation = invoke(this.plan, host, step);
    const inputs = {
      create: slipwayCommand(verb),
      stdin: pulumi.secret(this.pinnedRouteOf(host).apply((route) => JSON.stringify({ route, ...payload }))),
      environment: { SLIPWAY_REVISION: invocation.revision },
    };
    const sent = new local.Command(
      `${this.prefix}-${host.name}-${verb}`,
      { ...(!this.isAway(host) && inputs), addPreviousOutputInEnv: false },
      {
        parent,
        dependsOn: onceApplied([this.staged, ...(step.after ?? [])]),
        ignoreChanges: this.isAway(host) ? Object.keys(inputs) : [],
      },
    );
    return this.declareStep(parent, `${host.name}-${step.name}`, host, { ...step, after: [sent] }, invocation);
  }
}

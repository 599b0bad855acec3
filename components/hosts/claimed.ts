import { remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { refuse, type Host } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import type { SitePlan } from "../../core/plan";
import { transportOf, type Invocation } from "../../core/steps/invocation";
import { declareCluster } from "../../core/steps/pulumi-run";
import type { Payload } from "../../core/steps/spec";
import type { Keys } from "../pki/keys";
import { onceApplied, requireApplied, type Prerequisite } from "./applied";
import { invoke, secretsOf } from "./inputs";
import { operationCommand } from "./operation-command";
import { stageWork, type Staging } from "./stage";
import type { Step } from "./step";
import { declareWipes } from "./wipes";

export interface ClaimedHostsArgs<P extends SitePlan> {
  readonly plan: P;
  /** The hosts that have one are claimed. */
  readonly routes: ReadonlyMap<string, Route>;
  /** For machines that the stack makes: its route, once each exists and has passed the host checks. These need no wipe. */
  readonly machines?: ReadonlyMap<string, pulumi.Output<Route>>;
  /** The outputs of other resources that a host's settings come from. Those resources outlive its wipe. */
  readonly sourcesOf?: (name: string) => readonly pulumi.Output<unknown>[];
  /** What a host is sent along with its scripts. */
  readonly filesOf?: (host: Host) => Pick<Staging, "staged" | "carried">;
  /** What is reached without the stack's proxy. */
  readonly noProxy: string;
}

interface Command extends Pick<Step, "after" | "yieldsSecrets" | "again"> {
  readonly create: string;
  readonly stdin: pulumi.Output<string>;
}

/** Claims the hosts, wipes them on destroy, and is the one way in which a script becomes a resource. */
export class ClaimedHosts<P extends SitePlan> extends pulumi.ComponentResource {
  readonly plan: P;
  /** Every host that answers is claimed, and has its scripts. */
  readonly staged: Prerequisite;

  constructor(
    protected readonly prefix: string,
    private readonly args: ClaimedHostsArgs<P>,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Hosts", prefix, {}, opts);
    const { plan, routes, machines, sourcesOf = () => [], filesOf } = args;
    const { clusterId, cluster } = plan;
    this.plan = plan;
    if (!pulumi.runtime.isDryRun()) declareCluster({ clusterId, hosts: cluster.hosts });
    const hosts = cluster.hosts.filter(({ name }) => routes.has(name));
    const existing = hosts.flatMap(({ name }) => (machines?.has(name) ? [] : { name, route: this.routeOf({ name }) }));
    const teardown =
      existing.length > 0 ? declareWipes(prefix, { clusterId, hosts: existing }, sourcesOf, this) : undefined;
    const stagings = hosts.map((host) => ({
      ...{ host, route: this.pinnedRouteOf(host) },
      provider: machines?.has(host.name) ? cluster.machines.provider : undefined,
      ...(filesOf?.(host) ?? { staged: pulumi.output([]), carried: [] }),
    }));
    const after = [teardown, ...(machines?.values() ?? [])];
    this.staged = stageWork(plan, stagings).then((work) =>
      operationCommand(`${prefix}-stage`, { ...work, after }, this),
    );
    this.registerOutputs();
  }

  step(parent: pulumi.Resource, host: Host, step: Step): remote.Command {
    return this.declareStep(parent, `${host.name}-${step.name}`, host, step);
  }

  routeOf({ name }: Pick<Host, "name">): Route {
    return this.args.routes.get(name) ?? refuse(name, "there is no route to it", "Inspect the hosts first");
  }

  /** A new machine's host key is known only once it runs, and must be in the inputs that the next run will have. */
  pinnedRouteOf({ name }: Pick<Host, "name">): pulumi.Output<Route> {
    const isNew = this.plan.inspections.get(name)?.state === "absent" && !pulumi.runtime.isDryRun();
    return (isNew ? this.args.machines?.get(name) : undefined) ?? pulumi.output(this.routeOf({ name }));
  }

  /** What goes on a step's standard input. */
  secretsOf(step: Step, invocation: Invocation, keys?: Keys): pulumi.Output<Payload> {
    return secretsOf(this.args, step, invocation, keys);
  }

  protected isAway({ name }: Host): boolean {
    return this.plan.inspections.get(name)?.state === "unreachable";
  }

  protected declareStep(
    parent: pulumi.Resource,
    name: string,
    host: Host,
    step: Step,
    invocation = invoke(this.plan, host, step),
  ): remote.Command {
    const { command, input } = transportOf(this.plan, host, this.routeOf(host), invocation);
    return this.declare(parent, name, host, {
      ...step,
      create: command,
      stdin: this.secretsOf(step, invocation).apply(input),
    });
  }

  protected declare(parent: pulumi.Resource, name: string, host: Host, wanted: Command): remote.Command {
    const { create, stdin, after = [], yieldsSecrets, again } = wanted;
    const isKept = this.isAway(host) || (yieldsSecrets && !again);
    const command = new remote.Command(
      `${this.prefix}-${name}`,
      {
        connection: this.pinnedRouteOf(host).apply(({ sudoPassword: _, ...rest }) => rest),
        // `ignoreChanges` does not hold back a resource that is new, but with no command it dials nothing.
        ...(!this.isAway(host) && { create, stdin: pulumi.secret(stdin) }),
        addPreviousOutputInEnv: false,
        ...(yieldsSecrets && { logging: "none" }),
      },
      {
        parent,
        dependsOn: onceApplied([this.staged, ...after]),
        ignoreChanges: isKept ? ["connection", "create", "stdin"] : [],
        additionalSecretOutputs: yieldsSecrets ? ["stdout"] : [],
      },
    );
    const isCurrent = (): pulumi.Output<boolean> =>
      pulumi.all([command.create, command.stdin, stdin]).apply(([ran, sent, text]) => ran === create && sent === text);
    return requireApplied(`${this.prefix}-${name}`, command, isKept || pulumi.runtime.isDryRun() || isCurrent());
  }
}

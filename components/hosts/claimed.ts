import { setImmediate as nextTurn } from "node:timers/promises";
import { local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { refuse, type Host } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import type { SitePlan } from "../../core/plan";
import type { Keyed } from "../pki/keys";
import { invocationOf, type Invocation } from "../../core/steps/invocation";
import type { Payload, StepSpec } from "../../core/steps/spec";
import { onceApplied, requireApplied, type Prerequisite } from "./applied";
import { declareCluster } from "../../core/steps/pulumi-run";
import { slipwayCommand } from "./slipway-command";
import type { WipeOrder } from "../../core/steps/wipe";

export interface ClaimedHostsArgs<P extends SitePlan> {
  readonly plan: P;
  /** The hosts that have one are claimed. */
  readonly routes: ReadonlyMap<string, Route>;
  /** For machines that the stack makes: its route, once each exists and has passed the host checks. These need no wipe. */
  readonly machines?: ReadonlyMap<string, pulumi.Output<Route>>;
  /** What is reached without the stack's proxy. */
  readonly noProxy: string;
}

export interface Step extends StepSpec {
  readonly secrets?: (note: string) => pulumi.Input<Payload>;
  readonly keyed?: Keyed;
  readonly after?: readonly Prerequisite[];
  /** It prints secrets for state to keep, and so runs a second time only when `again` says so. */
  readonly yieldsSecrets?: boolean;
}

/** Claims the hosts, wipes them on destroy, and is the one way in which a script becomes a resource. */
export class ClaimedHosts<P extends SitePlan> extends pulumi.ComponentResource {
  readonly plan: P;
  /** Every step that has been declared, by its name and then its host's. */
  readonly declared = new Map<string, Map<string, Step>>();
  protected readonly prepared = new Map<string, pulumi.Resource>();
  private readonly checks: Promise<void>[] = [];
  /** The claims are declared before the components that add checks, so they wait for the program's next turn. */
  private readonly checked = nextTurn().then(async () => void (await Promise.all(this.checks)));

  constructor(
    protected readonly prefix: string,
    private readonly args: ClaimedHostsArgs<P>,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Hosts", prefix, {}, opts);
    this.plan = args.plan;
    if (!pulumi.runtime.isDryRun()) declareCluster({ clusterId: args.plan.clusterId, hosts: args.plan.cluster.hosts });
    const hosts = args.plan.cluster.hosts.filter(({ name }) => args.routes.has(name));
    const existing = hosts.filter(({ name }) => !args.machines?.has(name));
    const teardown = existing.length > 0 ? this.arrangeWipes(existing) : undefined;
    for (const host of hosts) {
      const provider = args.machines?.has(host.name) ? args.plan.cluster.machines.provider : undefined;
      this.prepared.set(host.name, this.step(this, host, { name: "claim", settings: { provider }, after: [teardown] }));
    }
    this.registerOutputs();
  }

  step(parent: pulumi.Resource, host: Host, step: Step): remote.Command {
    return this.declare(parent, `${host.name}-${step.name}`, host, step);
  }

  /** No step that has yet to start does so unless the check passes. */
  waitFor(check: Promise<void>): void {
    this.checks.push(check);
  }

  /** What a host's steps all wait for. */
  claimOf(name: string): pulumi.Resource | undefined {
    return this.prepared.get(name);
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
  inputOf(step: Step, invocation: Invocation, keys = step.keyed?.keys): pulumi.Output<string> {
    const { cluster } = this.plan;
    const proxy = cluster.downloads.proxy && { proxy: cluster.downloads.proxy, "no-proxy": this.args.noProxy };
    const given = (keys && step.keyed?.secrets(keys)) ?? step.secrets?.(invocation.note) ?? {};
    const secrets = pulumi.output(given) as pulumi.Output<Payload>;
    return secrets.apply(({ files, settings }) => invocation.input({ files, settings: { ...settings, ...proxy } }));
  }

  protected ignoredWhileAway(host: Host, inputs: string[]): string[] {
    return this.plan.inspections.get(host.name)?.state === "unreachable" ? inputs : [];
  }

  protected declare(parent: pulumi.Resource, name: string, host: Host, step: Step, given?: Invocation): remote.Command {
    const connection = this.pinnedRouteOf(host).apply(({ sudoPassword: _, ...rest }) => rest);
    // A rotation's replay changes the host's record after this has read it, so no old revision can be trusted.
    const again = step.again || (step.keyed !== undefined && this.plan.rotation !== undefined);
    const invocation = given ?? invocationOf(this.plan, host, this.routeOf(host), { ...step, again });
    for (const drift of invocation.drift) {
      void pulumi.log.warn(`${host.name}: ${drift}. The step ${step.name} repairs it.`);
    }
    this.declared.set(step.name, (this.declared.get(step.name) ?? new Map<string, Step>()).set(host.name, step));
    const machine = step.name === "claim" ? this.args.machines?.get(host.name) : undefined;
    const stdin = pulumi.all([this.inputOf(step, invocation), machine]).apply(([input]) => input);
    const inputs = ["connection", "create", "stdin"];
    const ignoreChanges = step.yieldsSecrets && !again ? inputs : this.ignoredWhileAway(host, inputs);
    const after = [this.prepared.get(host.name), ...(step.after ?? [])];
    const command = new remote.Command(
      `${this.prefix}-${name}`,
      {
        connection,
        create: invocation.command,
        stdin: pulumi.secret(stdin),
        addPreviousOutputInEnv: false,
        ...(step.yieldsSecrets && { logging: "none" }),
      },
      {
        parent,
        dependsOn: onceApplied([this.checked, ...after]),
        ignoreChanges,
        additionalSecretOutputs: step.yieldsSecrets ? ["stdout"] : [],
      },
    );
    const isCurrent = pulumi
      .all([command.create, command.stdin, stdin])
      .apply(
        ([create, sent, wanted]) => ignoreChanges.length > 0 || (create === invocation.command && sent === wanted),
      );
    return requireApplied(`${this.prefix}-${name}`, command, isCurrent);
  }

  /** A destroy deletes the teardown before the wipes. It tells each host that it need not have left its cluster first. */
  private arrangeWipes(existing: readonly Host[]): pulumi.Resource {
    const { clusterId } = this.plan;
    const onDelete = (
      name: string,
      verb: string,
      hosts: readonly Host[],
      dependsOn: pulumi.Resource[],
    ): pulumi.Resource => {
      const order: WipeOrder = {
        clusterId,
        hosts: hosts.map((host) => ({ name: host.name, route: this.routeOf(host) })),
      };
      const inputs = {
        delete: slipwayCommand(verb),
        stdin: pulumi.secret(JSON.stringify(order)),
        addPreviousOutputInEnv: false,
      };
      return new local.Command(`${this.prefix}-${name}`, inputs, { parent: this, dependsOn });
    };
    const wipes = existing.map((host) => onDelete(`${host.name}-wipe`, "wipe", [host], []));
    return onDelete("teardown", "release", existing, wipes);
  }
}

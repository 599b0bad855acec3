import { join, relative } from "node:path";
import { local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { refuse, withRole, type Host } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import { orderFor, type Plan } from "../../core/plan";
import type { Keyed } from "../pki-authority/keys";
import { kubernetesPrograms, noProxy, pinsOf, programArtifact } from "../steps/artifacts";
import { invocationOf, type Invocation } from "../steps/invocation";
import type { Payload, StepSpec } from "../steps/spec";
import type { PushOrder } from "./push";
import { slipwayCommand } from "./slipway-command";
import type { WipeOrder } from "./wipe";

export interface HostsArgs {
  readonly plan: Plan;
  readonly routes: ReadonlyMap<string, Route>;
  /** For machines that the stack makes: its route, once each exists and has passed the host checks. These need no wipe. */
  readonly machines?: ReadonlyMap<string, pulumi.Output<Route>>;
}

/** A promise stands for a resource that is declared later. */
export type Prerequisite = pulumi.Resource | Promise<pulumi.Resource> | undefined;

export interface Step extends StepSpec {
  readonly secrets?: (note: string) => pulumi.Input<Payload>;
  readonly keyed?: Keyed;
  readonly after?: readonly Prerequisite[];
}

/** A step's resource on each host that has it, by the host's name. */
export type Steps = ReadonlyMap<string, pulumi.Resource>;

/** Claims the hosts, wipes them on destroy, and is the one way in which a script becomes a resource. */
export class Hosts extends pulumi.ComponentResource {
  readonly plan: Plan;
  /** The control plane that runs the steps that concern the whole cluster. Any would do. */
  readonly speaker: Host;
  /** Every step that has been declared, by its name and then its host's. */
  readonly declared = new Map<string, Map<string, Step>>();
  private readonly prepared = new Map<string, pulumi.Resource>();

  constructor(
    private readonly prefix: string,
    private readonly args: HostsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Hosts", prefix, {}, opts);
    this.plan = args.plan;
    const { cluster } = args.plan;
    this.speaker =
      withRole(cluster, "control-plane")[0] ?? refuse("slipway:hosts", "no host is a control plane", "Add one");
    const existing = cluster.hosts.filter(({ name }) => !args.machines?.has(name));
    const teardown = existing.length > 0 ? this.arrangeWipes(existing) : undefined;
    for (const host of cluster.hosts) {
      const claim = this.step(this, host, { name: "claim", after: [teardown] });
      this.prepared.set(host.name, claim);
      if (cluster.downloads.binaries !== undefined) this.pushBinaries(host, cluster.downloads.binaries, claim);
    }
    this.registerOutputs();
  }

  step(parent: pulumi.Resource, host: Host, step: Step): pulumi.Resource {
    return this.declare(parent, `${host.name}-${step.name}`, host, step);
  }

  /** Its name holds no host's, so it can move to another host. */
  clusterStep(parent: pulumi.Resource, step: Step, host = this.speaker): pulumi.Resource {
    return this.declare(parent, step.name, host, step);
  }

  /** What a host's steps all wait for. */
  claimOf(name: string): pulumi.Resource | undefined {
    return this.prepared.get(name);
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

  routeOf({ name }: Pick<Host, "name">): Route {
    return this.args.routes.get(name) ?? refuse(name, "there is no route to it", "Inspect the hosts first");
  }

  /** A new machine's host key is known only once it runs, and must be in the inputs that the next run will have. */
  pinnedRouteOf({ name }: Pick<Host, "name">): pulumi.Output<Route> {
    const isNew = this.plan.sightings.get(name)?.state === "absent" && !pulumi.runtime.isDryRun();
    return (isNew ? this.args.machines?.get(name) : undefined) ?? pulumi.output(this.routeOf({ name }));
  }

  /** What goes on a step's standard input. */
  inputOf(step: Step, invocation: Invocation, keys = step.keyed?.keys): pulumi.Output<string> {
    const { cluster } = this.plan;
    const proxy = cluster.downloads.proxy && { proxy: cluster.downloads.proxy, "no-proxy": noProxy(cluster) };
    const given = (keys && step.keyed?.secrets(keys)) ?? step.secrets?.(invocation.note) ?? {};
    const secrets = pulumi.output(given) as pulumi.Output<Payload>;
    return secrets.apply(({ files, settings }) => invocation.input({ files, settings: { ...settings, ...proxy } }));
  }

  private ignoredWhileAway(host: Host, inputs: string[]): string[] {
    return this.plan.sightings.get(host.name)?.state === "unreachable" ? inputs : [];
  }

  private declare(parent: pulumi.Resource, name: string, host: Host, step: Step, given?: Invocation): pulumi.Resource {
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
    return new remote.Command(
      `${this.prefix}-${name}`,
      { connection, create: invocation.command, stdin: pulumi.secret(stdin), addPreviousOutputInEnv: false },
      {
        parent,
        dependsOn: [this.prepared.get(host.name), ...(step.after ?? [])].filter((resource) => resource !== undefined),
        ignoreChanges: this.ignoredWhileAway(host, ["connection", "create", "stdin"]),
      },
    );
  }

  /** The teardown is deleted only by a destroy, and before the wipes. That is how a wipe knows that it may act. */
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

  private pushBinaries(host: Host, folder: string, claim: pulumi.Resource): void {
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
        dependsOn: [claim],
        ignoreChanges: this.ignoredWhileAway(host, ["create", "stdin", "environment"]),
      },
    );
    this.prepared.set(
      host.name,
      this.declare(this, `${host.name}-binaries`, host, { ...spec, after: [pushed] }, invocation),
    );
  }
}

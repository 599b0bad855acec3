import * as pulumi from "@pulumi/pulumi";
import { withRole } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import { keyProblems } from "../../core/plan/keys";
import type { ControlPlane } from "../kubernetes/control-plane";
import type { HostRuntime } from "../kubernetes/runtime";
import type { Hosts, Prerequisite } from "../hosts";
import { failRunIfAny } from "../hosts/applied";
import { guardCommand } from "../hosts/guard";
import type { PkiAuthority } from "../pki";
import { clusterKeysOf, type KeptKeys } from "../pki/keys";
import { etcdCalls, retirementCalls, upgradeCalls } from "./calls";
import { operationCommand } from "./command";
import type { Operation, Waves } from "../../core/steps/operation";
import { rotationCalls } from "./rotation";

/** The stack's `vault` output: the secrets that a later run needs after the stack file has forgotten them. */
export interface Vault {
  readonly format: 1;
  readonly keys: KeptKeys;
  /** Of the control planes. */
  readonly routes: Readonly<Record<string, Route>>;
}

export interface OperationsArgs {
  readonly hosts: Hosts;
  readonly pki: PkiAuthority;
  readonly vault?: Vault;
}

function later(): { promise: Promise<pulumi.Resource>; resolve: (resource: pulumi.Resource) => void } {
  let resolve: (resource: pulumi.Resource) => void = () => {};
  const promise = new Promise<pulumi.Resource>((given) => (resolve = given));
  return { promise, resolve };
}

const describe = (waves: Waves): string[] => waves.flat(2).flatMap(({ doing }) => doing ?? []);

/** What a run does once, and not as a state to keep: snapshots, evictions, drains and a rotation's stages. */
export class Operations extends pulumi.ComponentResource {
  /** What comes before any host in service is touched. */
  readonly begun: Prerequisite;
  readonly upgraded: Prerequisite;
  readonly vault: pulumi.Output<Vault>;
  private readonly pending = { rotated: later(), upgraded: later() };
  private readonly keysChecked: Promise<void>;

  constructor(
    private readonly prefix: string,
    private readonly args: OperationsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Operations", prefix, {}, opts);
    const { hosts, pki, vault } = args;
    const last = vault && clusterKeysOf(vault.keys);
    this.keysChecked = pki.clusterKeys().then((wanted) => failRunIfAny(keyProblems(hosts.plan, wanted, last)));
    hosts.waitFor(this.keysChecked);
    this.begun = this.pending.rotated.promise;
    this.upgraded = this.pending.upgraded.promise;
    const routes = withRole(hosts.plan.cluster, "control-plane").map(
      (host) => [host.name, hosts.pinnedRouteOf(host)] as const,
    );
    this.vault = pulumi.output({
      format: 1,
      keys: pki.kept,
      routes: Object.fromEntries(routes),
    }) as pulumi.Output<Vault>;
  }

  /** Call it once every step is declared. It gives the run's last resource. */
  finish(runtime: HostRuntime, controlPlane: ControlPlane, ready: pulumi.Resource): pulumi.Resource {
    return this.guard([this.settle(runtime, controlPlane, ready)]);
  }

  /** It depends on every other resource, so Pulumi deletes it first. A destroy that `protect` stops there has deleted nothing. */
  guard(dependsOn: pulumi.Resource[]): pulumi.Resource {
    const guard = guardCommand(this.prefix, this.args.hosts.plan, dependsOn, this);
    this.registerOutputs();
    return guard;
  }

  /** `finish` without its guard, for a stack that goes on to install things. After it the cluster is as the stack file has it. */
  settle(runtime: HostRuntime, controlPlane: ControlPlane, ready: pulumi.Resource): pulumi.CustomResource {
    const { hosts, pki, vault } = this.args;
    const { plan, primaryControlPlane } = hosts;
    const evictions = etcdCalls(plan);
    const evicted = this.operation("prologue", evictions, describe(evictions), [
      this.keysChecked.then(() => undefined),
    ]);

    const isRotating = plan.rotation?.switched === false;
    const claims = isRotating ? plan.cluster.hosts.map(({ name }) => hosts.claimOf(name)) : [];
    const summary = isRotating ? [`Rotating the CAs to generation ${plan.cluster.pki.generation}`] : [];
    this.pending.rotated.resolve(
      this.operation("rotation", rotationCalls(hosts, pki.keys, vault?.keys), summary, [evicted, ...claims]),
    );

    const upgrades = upgradeCalls(plan, primaryControlPlane);
    const staged = plan.cluster.hosts
      .filter(({ name }) => plan.upgrade.nodes.includes(name))
      .flatMap((host) => runtime.staged(host));
    const upgraded = this.operation("upgrade", upgrades, describe(upgrades), [
      ...new Set(staged),
      ...controlPlane.steps.values(),
    ]);
    this.pending.upgraded.resolve(upgraded);

    const retirements = retirementCalls(plan, primaryControlPlane);
    return this.operation("retirement", retirements, describe(retirements), [ready, upgraded]);
  }

  private operation(
    name: string,
    waves: pulumi.Input<Waves>,
    summary: readonly string[],
    after: readonly Prerequisite[],
  ): pulumi.CustomResource {
    const { hosts, vault } = this.args;
    const { clusterId, cluster } = hosts.plan;
    const order = (pulumi.output(waves) as pulumi.Output<Waves>).apply((known) => {
      const routes = [...new Set(known.flat(2).map(({ host }) => host))].flatMap((name) => {
        const route = cluster.hosts.some((host) => host.name === name)
          ? hosts.pinnedRouteOf({ name })
          : vault?.routes[name];
        return route ? [[name, route] as const] : [];
      });
      return pulumi
        .output(Object.fromEntries(routes))
        .apply((routes): Operation => ({ clusterId, routes, waves: known }));
    });
    return operationCommand(`${this.prefix}-${name}`, { verb: "errand", summary, order, after }, this);
  }
}

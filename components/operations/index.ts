import * as pulumi from "@pulumi/pulumi";
import { withRole, type Host } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import type { Operation, Waves } from "../../core/steps/operation";
import type { Hosts, Prerequisite } from "../hosts";
import { guardCommand } from "../hosts/guard";
import { operationCommand } from "../hosts/operation-command";
import type { ControlPlane } from "../kubernetes/control-plane";
import type { HostRuntime } from "../kubernetes/runtime";
import { takeoverCalls } from "../kubernetes/takeover/calls";
import type { PkiAuthority } from "../pki";
import type { KeptKeys } from "../pki/keys";
import { etcdCalls, retirementCalls, upgradeCalls } from "./calls";
import { rotationCalls } from "./rotation";

/** The secrets that a later run needs after the stack file has forgotten them. A stack has them in its `vault` output. */
export interface RetainedSecrets {
  readonly format: 1;
  readonly keys: KeptKeys;
  /** The outputs of an earlier release lack it. */
  readonly snapshotKey?: string;
  /** Of the control planes. */
  readonly routes: Readonly<Record<string, Route>>;
}

export interface OperationsArgs {
  readonly hosts: Hosts;
  readonly pki: PkiAuthority;
  /** As the last successful run left them. */
  readonly retained?: RetainedSecrets;
}

const describe = (waves: Waves): string[] => waves.flat(2).flatMap(({ doing }) => doing ?? []);

/** What a run does once, and not as a state to keep: snapshots, evictions, drains and a rotation's stages. */
export class Operations extends pulumi.ComponentResource {
  /** The snapshot, the evictions from etcd and a rotation's first two stages, which come before any step. */
  readonly begun: pulumi.Resource;
  readonly retained: pulumi.Output<RetainedSecrets>;

  constructor(
    private readonly prefix: string,
    private readonly args: OperationsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Operations", prefix, {}, opts);
    const { hosts, pki, retained } = args;
    const { plan } = hosts;
    const evicted = this.operation("prologue", etcdCalls(plan), []);
    const summary =
      plan.rotation?.switched === false ? [`Rotating the CAs to generation ${plan.cluster.pki.generation}`] : [];
    this.begun = this.declare("rotation", rotationCalls(hosts, pki.keys, retained?.keys), summary, [
      evicted,
      hosts.staged,
    ]);
    const routes = withRole(plan.cluster, "control-plane").map(
      (host) => [host.name, hosts.pinnedRouteOf(host)] as const,
    );
    this.retained = pulumi.output({
      format: 1,
      keys: pki.kept,
      routes: Object.fromEntries(routes),
    }) as pulumi.Output<RetainedSecrets>;
    this.registerOutputs();
  }

  /** Takes those of these hosts over that are still kubeadm's. */
  takeOver(name: string, hosts: readonly Host[], after: readonly Prerequisite[]): pulumi.Resource {
    const { waves, summary } = takeoverCalls(this.args.hosts, hosts);
    return this.declare(`takeover-of-${name}`, waves, summary, after);
  }

  /** Drains each node that is behind, and replaces its containerd and kubelet. */
  upgradeNodes(runtime: HostRuntime, controlPlane: ControlPlane): pulumi.Resource {
    const { plan, primaryControlPlane } = this.args.hosts;
    const behind = plan.cluster.hosts.filter(({ name }) => plan.upgrade.nodes.includes(name));
    const after = [...behind.flatMap((host) => runtime.prepared(host)), ...controlPlane.steps.values()];
    return this.operation("upgrade", upgradeCalls(plan, primaryControlPlane), after);
  }

  /** Takes away the nodes, roles and add-ons that the stack no longer has. After it the cluster is as the stack file says. */
  retire(after: readonly pulumi.Resource[]): pulumi.CustomResource {
    const { plan, primaryControlPlane } = this.args.hosts;
    return this.operation("retirement", retirementCalls(plan, primaryControlPlane), after);
  }

  /** It depends on every other resource, so Pulumi deletes it first. A destroy that `protect` stops there has deleted nothing. */
  guard(after: readonly pulumi.Resource[]): pulumi.CustomResource {
    return guardCommand(this.prefix, this.args.hosts.plan, after, { parent: this });
  }

  private operation(name: string, waves: Waves, after: readonly Prerequisite[]): pulumi.CustomResource {
    return this.declare(name, waves, describe(waves), after);
  }

  private declare(
    name: string,
    waves: pulumi.Input<Waves>,
    summary: readonly string[],
    after: readonly Prerequisite[],
  ): pulumi.CustomResource {
    const { hosts, retained } = this.args;
    const { clusterId, cluster } = hosts.plan;
    const order = (pulumi.output(waves) as pulumi.Output<Waves>).apply((known) => {
      const routes = [...new Set(known.flat(2).map(({ host }) => host))].flatMap((name) => {
        const route = cluster.hosts.some((host) => host.name === name)
          ? hosts.pinnedRouteOf({ name })
          : retained?.routes[name];
        return route ? [[name, route] as const] : [];
      });
      return pulumi
        .output(Object.fromEntries(routes))
        .apply((routes): Operation => ({ clusterId, routes, waves: known }));
    });
    return operationCommand(`${this.prefix}-${name}`, { verb: "errand", summary, order, after }, this);
  }
}

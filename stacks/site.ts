/** What the stacks of Kubernetes and OpenShift share. */
import * as pulumi from "@pulumi/pulumi";
import type { ClusterIdentity } from "../components";
import { describe, type Host, type Problem, type Site } from "../core/config";
import type { SiteRecord } from "../core/plan";
import type { StackOutputs } from "../core/plan/cluster-state";
import type { VmPlan } from "../core/plan/vms";

/** The name of the cluster that a stack file describes. Its resources are named after it. */
export const STACK_FILE_CLUSTER = "cluster";

/** What a program around the cluster adds. */
export interface Context {
  /** For each stage. */
  readonly opts?: pulumi.ComponentResourceOptions;
  /** The cluster's args, with each output replaced by its value. */
  readonly args?: object;
  /** The stack's outputs, if they have been read already. */
  readonly outputs?: StackOutputs;
  /** The outputs of other resources that a host's settings come from. */
  readonly sourcesOf?: (host: string) => readonly pulumi.Output<unknown>[];
}

/** By host name. Each resolves once its machine has been started. */
export type Started = ReadonlyMap<string, pulumi.Output<unknown>>;

/** What the provider of a stack's machines has found. */
export interface Machines<C extends Site> {
  /** With the logins, and whatever else the provider decides. */
  readonly cluster: C;
  /** The names of the hosts that it has yet to make. */
  readonly absent: ReadonlySet<string>;
  readonly vms?: VmPlan;
  /** The key that it made to log in with. */
  readonly sshKey?: string;
  declare(): { readonly ready: Started };
}

export interface Known extends Pick<Context, "opts"> {
  readonly identity: ClusterIdentity;
  readonly clusterId: string;
  readonly record?: SiteRecord;
}

export function warn(warnings: readonly Problem[]): void {
  for (const warning of warnings) void pulumi.log.warn(describe(warning));
}

export type NodeList = Readonly<Record<string, Pick<Host, "address" | "roles">>>;

export const nodesOutput = ({ hosts }: Site): NodeList =>
  Object.fromEntries(hosts.map(({ name, address, roles }) => [name, { address, roles }]));

import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../core/config";
import type { Payload, StepSpec } from "../../core/steps/spec";
import type { Keyed } from "../pki/keys";
import type { Prerequisite } from "./applied";

/** A step with its secrets. */
export interface Step extends StepSpec {
  readonly secrets?: (thisRun: readonly string[]) => pulumi.Input<Payload>;
  /** In place of `secrets`, where those are made of the cluster's keys. */
  readonly keyed?: Keyed;
  readonly after?: readonly Prerequisite[];
  /** It prints secrets for state to keep, and so runs a second time only when `again` says so. */
  readonly yieldsSecrets?: boolean;
}

/** A step's resource on each host that has it, by the host's name. */
export type Steps = ReadonlyMap<string, pulumi.Resource>;

export type NodeStepName = "host" | "runtime" | "endpoint" | "flannel" | "kubelet" | "kube-proxy";
export type StepName = NodeStepName | "prepare" | "etcd" | "control-plane" | "admit" | "join";

/** The steps that are needed before their stage is declared: for the staged files, and for a rotation of the CAs. */
export interface ClusterSteps {
  on(host: Host, name: StepName): Step;
  /** Those that a node's one Command runs, in order. A control plane runs the others before there is an API. */
  ofNode(host: Host): readonly Step[];
}

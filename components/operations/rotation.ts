import * as pulumi from "@pulumi/pulumi";
import { nodesOf, refuse, withRole, type Host } from "../../core/config";
import { orderFor } from "../../core/plan";
import type { Hosts } from "../hosts";
import type { StepName } from "../hosts/step";
import { programsOfNode } from "../kubernetes/steps";
import { Keys, type KeptKeys } from "../pki/keys";
import { invocationOf, transportOf } from "../../core/steps/invocation";
import type { Call, Waves } from "../../core/steps/operation";
import type { StepSpec } from "../../core/steps/spec";

type Wave = pulumi.Input<Call>[][];

const SECONDS_IN = { h: 3600, m: 60, s: 1 };

function secondsOf(duration: string): number {
  const parts = [...duration.matchAll(/(\d+)([hms])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN], 0);
}

/**
 * The first two stages of a rotation, made of the cluster's own steps with other keys. The third, which drops the old
 * CAs, is the run itself.
 */
export function rotationCalls(hosts: Hosts, next: Keys, kept?: KeptKeys): pulumi.Input<Waves> {
  const { plan, primaryControlPlane } = hosts;
  const { cluster, rotation, record } = plan;
  if (rotation === undefined || rotation.switched) return [];
  if (kept === undefined || kept.generation !== record?.generation) {
    refuse(
      "slipway:pki.generation",
      "the stack's outputs do not hold the old keys",
      "Finish a run with the old generation first",
    );
  }
  const old = new Keys(kept.authorities, kept.leaves);
  const nodes = nodesOf(cluster);

  const replay = (name: StepName, host: Host, keys?: Keys, thisRun?: StepSpec["thisRun"]): pulumi.Output<Call>[] => {
    const step = hosts.steps.on(host, name);
    const invocation = invocationOf(plan, host, { ...step, thisRun, again: true });
    const { command, input } = transportOf(plan, host, hosts.routeOf(host), invocation);
    const call = { host: host.name, command, doing: `${name} on ${host.name}` };
    return [hosts.secretsOf(step, invocation, keys).apply((secrets): Call => ({ ...call, input: input(secrets) }))];
  };
  const namesOf = (some: readonly Host[]): string[] => some.map(({ name }) => name);
  const wavesOf = (some: readonly Host[], step: string): readonly (readonly Host[])[] =>
    orderFor(plan, some, step).waves;
  const roll = (step: StepName, some: readonly Host[], keys: Keys): Wave[] =>
    wavesOf(some, step).map((wave) => wave.map((host) => replay(step, host, keys)));

  // `join` proves access: it ends once the API server has reached each kubelet, and both have verified the other.
  const stage = (keys: Keys, action?: "rejoin"): Wave[] => [
    ...roll("etcd", withRole(cluster, "etcd"), keys),
    ...roll("control-plane", withRole(cluster, "control-plane"), keys),
    ...wavesOf(nodes, "kubelet").flatMap((wave) => [
      [replay("admit", primaryControlPlane, undefined, namesOf(wave))],
      wave.map((host) => [
        ...replay("kubelet", host, keys, action),
        ...(programsOfNode(cluster).includes("flannel") ? replay("flannel", host, keys) : []),
        ...replay("kube-proxy", host, keys),
      ]),
      [replay("join", primaryControlPlane, undefined, namesOf(wave))],
    ]),
  ];
  const recordStage = (state: string, doing: string): Wave =>
    withRole(cluster, "control-plane").map(({ name }) => [
      {
        host: name,
        script: "record-rotation",
        settings: { stage: `${cluster.pki.generation} ${state}` },
        doing: name === primaryControlPlane.name ? doing : undefined,
      },
    ]);
  const { drainTimeout, deleteUnmanagedPods } = cluster.upgrade;
  const eviction = { seconds: String(secondsOf(drainTimeout)), force: deleteUnmanagedPods ? "yes" : undefined };
  return pulumi.output([
    recordStage("begun", "Stage 1 of 3: trusting both the old and the new CAs"),
    ...stage(old.alsoTrusting(next)),
    [
      [
        {
          host: primaryControlPlane.name,
          script: "restart-pods",
          settings: eviction,
          doing: "Restarting the pods that mount the CA",
        },
      ],
    ],
    recordStage("begun", "Stage 2 of 3: switching to certificates from the new CAs"),
    ...stage(next.alsoTrusting(old), "rejoin"),
    recordStage("switched", "Stage 3 of 3: dropping the old CAs"),
  ]) as pulumi.Output<Waves>;
}

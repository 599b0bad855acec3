/** How a run, and a `slipway` command, find what the last successful run left among the stack's outputs. */
import { refuse } from "../config";
import type { SiteRecord } from "./record";

export const STATE_FORMAT = 1;

export type StackOutputs = Readonly<Record<string, unknown>>;

export interface LastRun {
  readonly record?: SiteRecord;
  /** The `RetainedSecrets` of a Kubernetes cluster. */
  readonly retained?: unknown;
  readonly kubeconfig?: string;
  readonly sshPrivateKey?: string;
}

/** What a program of the user's own exports for each of its clusters. State holds it, so every later release must read it. */
export interface ClusterState extends LastRun {
  /** Its format, which also tells it from the program's other outputs. */
  readonly slipwayState: number;
  readonly name: string;
  readonly record: SiteRecord;
  /** With each output replaced by its value. */
  readonly args: Readonly<Record<string, unknown>>;
}

const isState = (value: unknown): value is ClusterState =>
  typeof value === "object" && value !== null && "slipwayState" in value;

export function statesIn(outputs: StackOutputs): ClusterState[] {
  const states = Object.values(outputs).filter(isState);
  for (const { name, slipwayState } of states.filter((state) => state.slipwayState > STATE_FORMAT)) {
    refuse(`the state of ${name}`, `it has format ${slipwayState}, from a newer Slipway`, "Upgrade Slipway");
  }
  return states;
}

/** A stack file's cluster has outputs of these names. So has that of a program which calls `kubernetes` itself. */
export function topLevelRun({ record, vault, kubeconfig, sshPrivateKey }: StackOutputs): LastRun {
  return { record, retained: vault, kubeconfig, sshPrivateKey } as LastRun;
}

export interface Wanted {
  readonly name: string;
  readonly clusterId: string;
  readonly addresses: readonly string[];
}

/** A record with this cluster's name or hosts and another ID is given too, so that the run refuses the new identity. */
export function lastRunOf(outputs: StackOutputs, { name, clusterId, addresses }: Wanted): LastRun {
  const [states, top] = [statesIn(outputs), topLevelRun(outputs)];
  const nodes = Object.values(top.record?.nodes ?? {});
  const mayBeOurs = nodes.length === 0 || nodes.some(({ address }) => addresses.includes(address));
  return (
    [...states, top].find(({ record }) => record?.clusterId === clusterId) ??
    states.find((state) => state.name === name) ??
    (mayBeOurs && top.record?.clusterId !== undefined ? top : {})
  );
}

/** For a command. Gives nothing for a stack whose cluster is in its stack file. */
export function chosenState(outputs: StackOutputs, nameOrId?: string): ClusterState | undefined {
  const states = statesIn(outputs);
  const wanted = nameOrId?.trim().toLowerCase();
  const chosen = states.filter(({ name, record }) =>
    [undefined, name.toLowerCase(), record.clusterId].includes(wanted),
  );
  if (states.length === 0 || chosen.length === 1) return chosen[0];
  const what =
    wanted === undefined ? "it is missing, and this stack has several" : `this stack has no cluster "${nameOrId}"`;
  return refuse("--cluster", what, `Give one of ${states.map(({ name }) => name).join(", ")}`);
}

/** What a run will do, in the words of its plan. docs/plan.md has the meaning of each action. */
export type Verb =
  | "install"
  | "take-over"
  | "start"
  | "restart"
  | "reload"
  | "stop"
  | "repair"
  | "update"
  | "set"
  | "create"
  | "apply"
  | "snapshot"
  | "drain"
  | "remove"
  | "delete"
  | "wipe"
  | "create-vm"
  | "change-vm"
  | "delete-vm";

export interface Action {
  readonly action: Verb;
  /** Not set for what is done to the cluster as a whole. */
  readonly host?: string;
  /** A systemd unit, a static pod, a Kubernetes object, a role or a step. */
  readonly unit?: string;
  readonly reason: string;
  /** Within a stage, hosts of one wave go together, and the next wave waits for them. */
  readonly wave?: number;
}

/** Stages in the order of the run. */
export type Stages = readonly (readonly Action[])[];

export interface RunPlan {
  /** The cluster's name, with which those of its resources begin. */
  readonly cluster: string;
  /** What the reader knows the cluster by. */
  readonly title: string;
  readonly hosts: readonly string[];
  readonly stages: Stages;
  /** Not set for a cluster that is yet to be built. */
  readonly api?: { readonly staysUp: boolean; readonly sentence: string };
  readonly notes: readonly string[];
}

export const API_STAYS_UP = { staysUp: true, sentence: "The API stays up." };

/** These lose something that no later run brings back. */
export const destroys = ({ action }: Pick<Action, "action">): boolean =>
  ["remove", "delete", "wipe", "delete-vm"].includes(action);

/** A repair is among them, since it overwrites what someone has just changed on a host. */
const needsConsent = (each: Action): boolean =>
  destroys(each) || ["take-over", "restart", "stop", "drain", "repair", "set", "apply"].includes(each.action);

const keyOf = ({ action, host, unit }: Action): string => JSON.stringify([action, host, unit]);

/** What a run would now do that disturbs or destroys something, and that the confirmed plan did not list. */
export function unlisted(confirmed: Stages, now: Stages): Action[] {
  const listed = new Set(confirmed.flat().map(keyOf));
  return now.flat().filter((each) => needsConsent(each) && !listed.has(keyOf(each)));
}

/** Keeps the first mention of each action, and drops the stages that are left with none. */
export function withoutRepeats(stages: Stages): Stages {
  const seen = new Set<string>();
  const isFirst = (each: Action): boolean => !seen.has(keyOf(each)) && Boolean(seen.add(keyOf(each)));
  return stages.map((stage) => stage.filter(isFirst)).filter((stage) => stage.length > 0);
}

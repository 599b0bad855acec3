/** Whether a delete may wipe a host or remove a machine. Pulumi also deletes a resource that was only renamed or replaced. */
import type { Host, Problem } from "../config";

/** Names the cluster that a run may delete although it is not a whole `pulumi destroy`. */
export const DESTROY_VARIABLE = "SLIPWAY_DESTROY";

export type Operation = "destroy" | "partial destroy" | "update";
export type Environment = Readonly<Record<string, string | undefined>>;

/** A cluster as the running program has it. */
export interface DeclaredCluster {
  readonly clusterId: string;
  readonly hosts: readonly Pick<Host, "name" | "address">[];
}

export interface Run {
  /** Not set if the delete was not started by Pulumi's CLI. */
  readonly operation?: Operation;
  /** What this run's program has declared. A destroy runs no program. */
  readonly declared: readonly DeclaredCluster[];
  /** The value of `DESTROY_VARIABLE`. */
  readonly confirmed?: string;
}

/** What is being deleted. State knows a lab machine by its address alone, and the whole cluster has no host's name. */
export type Subject = { readonly clusterId: string; readonly host?: string } | { readonly address: string };

export type Decision = "destroyed" | "removed" | "stays" | Problem;

const DESTROY = ["destroy", "down", "dn"];
const UPDATE = ["up", "update", "watch"];
/** The flags whose value may be any word, such as a stack called "down". */
const TAKES_WORD = /^(-[dfjrQey]*[smC]|--(stack|message|cwd|config-file))$/;
/** `-t` and `-x` may follow other short flags, as in `-yt URN`. */
const SELECTS = /^(-[dfjrQey]*[tx]|--(target|exclude|exclude-protected)(=|$))/;
const SELECTING_VARIABLES = ["PULUMI_OPTION_TARGET", "PULUMI_OPTION_EXCLUDE", "PULUMI_OPTION_EXCLUDE_PROTECTED"];

/** Plugins are called `pulumi-resource-NAME` and `pulumi-language-NAME`, and Nix calls the CLI `.pulumi-wrapped`. */
export function isPulumiCli([program = ""]: readonly string[]): boolean {
  return /(^|\/)\.?pulumi(?!-(resource|language|analyzer)-)[^/]*$/.test(program);
}

/** Reads the CLI's command line, and the variables that stand for its flags. */
export function operationOf([, ...words]: readonly string[], environment: Environment): Operation | undefined {
  const own = words.filter((_, index) => !TAKES_WORD.test(words[index - 1] ?? ""));
  const command = own.find((word) => [...DESTROY, ...UPDATE].includes(word));
  if (command === undefined) return undefined;
  if (UPDATE.includes(command)) return "update";
  const isPartial =
    own.some((word) => SELECTS.test(word) && word !== "--exclude-protected=false") ||
    SELECTING_VARIABLES.some((name) => !/^(false|0|)$/i.test(environment[name] ?? ""));
  return isPartial ? "partial destroy" : "destroy";
}

function stays(subject: Subject, { hosts }: DeclaredCluster): boolean {
  if ("address" in subject) return hosts.some(({ address }) => address === subject.address);
  return subject.host === undefined || hosts.some(({ name }) => name === subject.host);
}

/** A delete acts only on evidence: a whole destroy, or a program that has the cluster and no longer has the host. */
export function decideDelete(subject: Subject, { operation, declared, confirmed }: Run): Decision {
  if (operation === "destroy") return "destroyed";
  const clusterId = "clusterId" in subject ? subject.clusterId : undefined;
  const own = declared.filter((cluster) => cluster.clusterId === (clusterId ?? cluster.clusterId));
  if (operation !== "partial destroy" && own.length > 0) {
    return own.some((cluster) => stays(subject, cluster)) ? "stays" : "removed";
  }
  if (confirmed && confirmed === (clusterId ?? confirmed)) return "destroyed";
  const what = {
    "partial destroy": "a destroy with --target, --exclude or --exclude-protected would delete only a part of it",
    update: "the program no longer declares it, so this run would delete it",
    unknown: "this delete does not come from pulumi up or pulumi destroy",
  }[operation ?? "unknown"];
  const where = "address" in subject ? `the lab machine at ${subject.address}` : `cluster ${subject.clusterId}`;
  const fix =
    "No host was touched. To remove a host, take it out of slipway:hosts and run pulumi up. To delete the cluster, " +
    `run a plain pulumi destroy, or repeat this run with ${DESTROY_VARIABLE}=${clusterId ?? "ID"} in the environment`;
  return { where, what, fix };
}

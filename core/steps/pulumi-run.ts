/**
 * Pulumi tells a delete nothing but its old inputs. So the program leaves its list of hosts in a file, and the delete
 * reads that and the command line of the Pulumi process that has started them both.
 */
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../config/problems";
import {
  DESTROY_VARIABLE,
  decideDelete,
  isPulumiCli,
  operationOf,
  type DeclaredCluster,
  type Run,
  type Subject,
} from "../plan/deletes";
import { ancestry } from "./processes";

interface Declaration extends DeclaredCluster {
  /** The file counts only for deletes below this process, so that of an earlier run is never believed. */
  readonly process: string;
}

/** Pulumi needs its home to be writable, which no other folder has to be. */
const folder = (): string => join(process.env.PULUMI_HOME || join(homedir(), ".pulumi"), "slipway");

export function declareCluster({ clusterId, hosts }: DeclaredCluster): void {
  const processes = ancestry();
  // An inline program of the Automation API is itself the parent of the CLI.
  const { id = "" } = processes.find(({ words }) => isPulumiCli(words)) ?? processes[0] ?? {};
  const listed = hosts.map(({ name, address }) => ({ name, address }));
  const file = join(folder(), `${clusterId}.json`);
  mkdirSync(folder(), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify({ process: id, clusterId, hosts: listed } satisfies Declaration));
  renameSync(`${file}.new`, file);
}

function declarations(): Declaration[] {
  const names = existsSync(folder()) ? readdirSync(folder()).filter((name) => name.endsWith(".json")) : [];
  return names.flatMap((name) => {
    try {
      return JSON.parse(readFileSync(join(folder(), name), "utf8")) as Declaration;
    } catch {
      // A damaged file of another cluster must not stop this one's deletes. Without its own file a delete is refused.
      return [];
    }
  });
}

function currentRun(): Run {
  const processes = ancestry();
  const cli = processes.find(({ words }) => isPulumiCli(words));
  return {
    operation: cli && operationOf(cli.words, process.env),
    declared: declarations().filter((declaration) => processes.some(({ id }) => id === declaration.process)),
    confirmed: process.env[DESTROY_VARIABLE],
  };
}

/** Whether a delete may act. Throws a `Refusal` if it must neither act nor be dropped from the state. */
export function isLeaving(subject: Subject): boolean {
  const decision = decideDelete(subject, currentRun());
  if (typeof decision === "object") throw new Refusal([decision]);
  return decision !== "stays";
}

import { randomBytes } from "node:crypto";
import type { Host } from "../config";
import { asRoot, quote, rootInput, withArguments, type Account } from "../inspect/shell";
import { factsOf, type Plan } from "../plan";
import { reusableRevision, reusableSecretRevision } from "../plan/revision";
import { SCRIPTS_FOLDER, digestOfScript, scriptsFor } from "./scripts";
import { argumentsOf, sha256, type Payload, type StepSpec } from "./spec";

export type Inspected = Pick<Plan, "clusterId" | "inspections">;

/** A step on one host in this run. */
export interface Invocation {
  readonly name: string;
  readonly script: string;
  readonly revision: string;
  readonly digest: string;
  /** Whether the host lacks this revision. A change of the secrets alone does not show here. */
  readonly isDue: boolean;
  /** The `thisRun` of the run that made this revision, which for an intact host is an earlier run. */
  readonly thisRun: readonly string[];
  /** The arguments that hold no secret. */
  readonly values: readonly string[];
  /** The arguments that hold the secrets. */
  hidden(secrets?: Payload): string[];
  /** Whether the host has last run the step with other secrets than these. */
  lacks(secrets?: Payload): boolean;
}

/** What SSH carries. */
export interface Transport<Secrets> {
  readonly command: string;
  input(secrets: Secrets): string;
}

export const freshRevision = (): string => randomBytes(4).toString("hex");

export const identityOf = ({ clusterId }: Inspected, host: Host, step: string): string[] =>
  argumentsOf({ settings: { step, cluster: clusterId, node: host.name } });

export const asLines = (values: readonly string[]): string => `${values.map(quote).join("\n")}\n`;

export function invocationOf(plan: Inspected, host: Host, spec: StepSpec): Invocation {
  const script = `${spec.script ?? spec.name}.sh`;
  if (!scriptsFor(host).includes(script)) throw new RangeError(`${host.name} is not given the script ${script}`);
  const recorded = factsOf(plan.inspections, host.name)?.steps[spec.name];
  const values = argumentsOf(spec);
  const digest = sha256(digestOfScript(script), ...identityOf(plan, host, spec.name), ...values).slice(0, 16);
  // The revision is an input of the Command. An intact host gives back its last one, so Pulumi sees no change.
  const kept = spec.again ? undefined : reusableRevision(recorded, digest);
  const revision = kept ?? `${freshRevision()}:${[spec.thisRun ?? []].flat().join(",")}`;
  const digestOf = (hidden: readonly string[]): string => sha256(plan.clusterId, ...hidden).slice(0, 16);
  return {
    ...{ name: spec.name, script, revision, digest, values },
    isDue: kept === undefined,
    thisRun: revision
      .slice(revision.indexOf(":") + 1)
      .split(",")
      .filter(Boolean),
    hidden(secrets = {}): string[] {
      const hidden = argumentsOf(secrets, "600");
      const secretDigest = digestOf(hidden);
      const secretRevision = reusableSecretRevision(recorded, secretDigest) ?? freshRevision();
      // The digest goes last, and so tells the script that nothing was cut off.
      return [...hidden, `secret-revision=${secretRevision}`, `secret-digest=${secretDigest}`];
    },
    lacks: (secrets = {}) => recorded?.secretDigest !== digestOf(argumentsOf(secrets, "600")),
  };
}

/** One step as one command. Pulumi repeats a command that fails, so its settings go on standard input. */
export function transportOf(
  plan: Inspected,
  host: Host,
  account: Account,
  { name, script, revision, digest, values, hidden }: Invocation,
): Transport<Payload | undefined> {
  const shown = [...identityOf(plan, host, name), `revision=${revision}`, `digest=${digest}`];
  return {
    command: asRoot(account, withArguments(`bash ${SCRIPTS_FOLDER}/${script}`, shown)),
    input: (secrets) => rootInput(account, asLines([...values, ...hidden(secrets)])),
  };
}

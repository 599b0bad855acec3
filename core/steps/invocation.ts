import { randomBytes } from "node:crypto";
import type { Host } from "../config";
import { asRoot, quote, rootInput, scriptFromInput, withArguments, type Account } from "../inspect/shell";
import { factsOf, type Plan } from "../plan";
import { reusableRevision, reusableSecretRevision } from "../plan/revision";
import { scriptText, scriptsFor } from "./scripts";
import { argumentsOf, sha256, type Payload, type StepSpec } from "./spec";

/** The command reaches the host as one argument, and Linux allows 128 KiB. */
const MOST_COMMAND_BYTES = 100_000;

/** A step as SSH carries it. */
export interface Invocation {
  readonly revision: string;
  /** The `note` of the run that made this revision, which for an intact host is an earlier run. */
  readonly note: string;
  readonly drift: readonly string[];
  readonly command: string;
  input(secrets?: Payload): string;
}

const fresh = (): string => randomBytes(4).toString("hex");

export function invocationOf(
  plan: Pick<Plan, "clusterId" | "inspections">,
  host: Host,
  account: Account,
  spec: StepSpec,
): Invocation {
  const recorded = factsOf(plan.inspections, host.name)?.steps[spec.name];
  const identity = argumentsOf({ settings: { step: spec.name, cluster: plan.clusterId, node: host.name } });
  const values = argumentsOf(spec);
  const { names, directory, packed } = scriptsFor(host);
  const digest = sha256(directory, ...identity, ...values).slice(0, 16);
  // The revision is an input of the Command. An intact host gives back its last one, so Pulumi sees no change.
  const revision = (spec.again ? undefined : reusableRevision(recorded, digest)) ?? `${fresh()}:${spec.note ?? ""}`;
  const fits = Buffer.byteLength(withArguments("", [revision, ...values])) < MOST_COMMAND_BYTES;
  const shown = [...identity, `revision=${revision}`, `digest=${digest}`, ...(fits ? values : [])];
  const common = { revision, note: revision.slice(revision.indexOf(":") + 1), drift: recorded?.drift ?? [] };

  if (spec.name === "claim") {
    const script = `directory=${directory} packed=${packed}\n${scriptText("claim.sh")}`;
    return { ...common, command: asRoot(account, scriptFromInput(shown)), input: () => rootInput(account, script) };
  }
  const file = `${spec.script ?? spec.name}.sh`;
  if (!names.includes(file)) throw new RangeError(`${file} is not among the scripts that ${host.name} is given`);
  return {
    ...common,
    command: asRoot(account, withArguments(`bash ${directory}/${file}`, shown)),
    input(secrets = {}): string {
      const hidden = argumentsOf(secrets, "600");
      const secretDigest = sha256(plan.clusterId, ...hidden);
      const secretRevision = reusableSecretRevision(recorded, secretDigest) ?? fresh();
      // The digest goes last, and so tells the script that nothing was cut off.
      const all = [
        ...(fits ? [] : values),
        ...hidden,
        `secret-revision=${secretRevision}`,
        `secret-digest=${secretDigest}`,
      ];
      return rootInput(account, `${all.map(quote).join("\n")}\n`);
    },
  };
}

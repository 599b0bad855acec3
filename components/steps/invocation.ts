import { randomBytes } from "node:crypto";
import type { Host } from "../../core/config";
import { asRoot, quote, rootInput, scriptFromInput, withArguments, type Account } from "../../core/inspect/shell";
import { factsOf, type Plan } from "../../core/plan";
import { reusableRevision, reusableSecretRevision } from "../../core/plan/revision";
import { scriptText, scriptsFor } from "./scripts";
import { argumentsOf, sha256, type Payload, type StepSpec } from "./spec";

/** The command reaches the host as one argument, and Linux allows 128 KiB. */
const MOST_COMMAND_BYTES = 100_000;

/** A step as SSH carries it. */
export interface Invocation {
  readonly revision: string;
  /** The note that the revision carries, which is an earlier run's if the revision is. */
  readonly note: string;
  readonly drift: readonly string[];
  readonly command: string;
  input(secrets?: Payload): string;
}

const fresh = (): string => randomBytes(4).toString("hex");

export function invocationOf(
  plan: Pick<Plan, "clusterId" | "sightings">,
  host: Host,
  account: Account,
  spec: StepSpec,
): Invocation {
  const recorded = factsOf(plan.sightings, host.name)?.steps[spec.name];
  const identity = argumentsOf({ settings: { step: spec.name, cluster: plan.clusterId, node: host.name } });
  const values = argumentsOf(spec);
  const { directory, packed } = scriptsFor(host);
  const digest = sha256(directory, ...identity, ...values).slice(0, 16);
  const revision = (spec.again ? undefined : reusableRevision(recorded, digest)) ?? `${fresh()}:${spec.note ?? ""}`;
  const fits = Buffer.byteLength(withArguments("", [revision, ...values])) < MOST_COMMAND_BYTES;
  const shown = [...identity, `revision=${revision}`, `digest=${digest}`, ...(fits ? values : [])];
  const common = { revision, note: revision.slice(revision.indexOf(":") + 1), drift: recorded?.drift ?? [] };

  if (spec.name === "claim") {
    const script = `directory=${directory} packed=${packed}\n${scriptText("claim.sh")}`;
    return { ...common, command: asRoot(account, scriptFromInput(shown)), input: () => rootInput(account, script) };
  }
  return {
    ...common,
    command: asRoot(account, withArguments(`bash ${directory}/${spec.script ?? spec.name}.sh`, shown)),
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

import type { Host } from "../config";
import { asRoot, quote, rootInput, scriptFromInput, type Account } from "../inspect/shell";
import { factsOf } from "../plan";
import { reusableRevision } from "../plan/revision";
import { freshRevision, identityOf, type Inspected } from "./invocation";
import { digestOfScript, scriptText, scriptsFor, withoutComments } from "./scripts";
import { stagedName } from "./sequence";
import { argumentsOf, sha256 } from "./spec";

export interface Claim {
  /** The provider that made the machine, and would delete it. */
  readonly provider?: string;
  /** What `stagedFor` gives for the host's steps. */
  readonly staged?: readonly string[];
}

/** The one step that needs nothing on the host, since it brings its own script and all the others. */
export function claimOf(
  plan: Inspected,
  host: Host,
  { provider, staged = [] }: Claim = {},
): { readonly isDue: boolean; on(account: Account): { command: string; input: string } } {
  const scripts = scriptsFor(host);
  const values = [...identityOf(plan, host, "claim"), ...argumentsOf({ settings: { provider } })];
  const digest = sha256(...["claim.sh", ...scripts].map(digestOfScript), ...values, ...staged).slice(0, 16);
  return {
    isDue: reusableRevision(factsOf(plan.inspections, host.name)?.steps.claim, digest) === undefined,
    on(account) {
      const files = [
        ...scripts.map((name) => `[scripts/${name}]=${quote(withoutComments(name))}`),
        ...staged.map((text) => `[staged/${stagedName(text)}]=${quote(text)}`),
      ];
      return {
        command: asRoot(account, scriptFromInput([...values, `revision=${freshRevision()}:`, `digest=${digest}`])),
        input: rootInput(account, `declare -A files=(\n${files.join("\n")}\n)\n${scriptText("claim.sh")}`),
      };
    },
  };
}

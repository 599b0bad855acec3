/**
 * Several steps as one command, which `run-steps.sh` takes apart. State holds a command and its input twice for each node,
 * so their bulk is staged: the `claim` step leaves it on the host, in files that the input names by their hashes.
 */
import type { Host } from "../config";
import { asRoot, rootInput, withArguments, type Account } from "../inspect/shell";
import { asLines, identityOf, type Inspected, type Invocation, type Transport } from "./invocation";
import { SCRIPTS_FOLDER } from "./scripts";
import { argumentsOf, sha256, type Payload, type StepSpec } from "./spec";

const isBulk = (value: string): boolean => /^(download|pin|tree|need)=|^file /.test(value);

export const stagedName = (text: string): string => sha256(text).slice(0, 16);

const asFile = (values: readonly string[]): string[] => (values.length > 0 ? [asLines(values)] : []);
const named = (values: readonly string[]): string[] => asFile(values).map((text) => `staged=${stagedName(text)}`);
const certificatesIn = (keyed?: Payload): string[] => argumentsOf({ files: keyed?.files }, "600");

/**
 * The texts that a host must hold before this step can run in a sequence.
 * @param keyed Its secrets, if they are made of keys. A password is never staged, since a file's name would give its hash away.
 */
export function stagedFor(spec: StepSpec, keyed?: Payload): string[] {
  return [...asFile(argumentsOf(spec).filter(isBulk)), ...asFile(certificatesIn(keyed))];
}

export interface Part {
  readonly invocation: Invocation;
  /** Whether `stagedFor` was given its secrets. */
  readonly isKeyed: boolean;
}

/** The input takes each part's secrets, in order. */
export function sequenceOf(
  plan: Inspected,
  host: Host,
  account: Account,
  own: StepSpec,
  parts: readonly Part[],
): Transport<readonly Payload[]> {
  const inline = ({ values }: Invocation): string[] => [
    ...values.filter((value) => !isBulk(value)),
    ...named(values.filter(isBulk)),
  ];
  const shown = parts.flatMap(({ invocation: each }) => [
    `part=${each.name} ${each.script}`,
    `revision=${each.revision}`,
    `digest=${each.digest}`,
  ]);
  const hiddenOf = ({ invocation, isKeyed }: Part, secrets: Payload = {}): string[] => {
    const staged = isKeyed ? certificatesIn(secrets) : [];
    const rest = invocation.hidden(secrets).filter((value) => !staged.includes(value));
    return [`part=${invocation.name}`, ...inline(invocation), ...named(staged), ...rest];
  };
  // The name is that of a lock, which each part takes under its own name.
  const values = [...identityOf(plan, host, `${own.name}-sequence`), ...argumentsOf(own), ...shown];
  return {
    command: asRoot(account, withArguments(`bash ${SCRIPTS_FOLDER}/run-steps.sh`, values)),
    input: (secrets) => rootInput(account, asLines(parts.flatMap((part, index) => hiddenOf(part, secrets[index])))),
  };
}

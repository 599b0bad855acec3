export interface Problem {
  /** The key or the host. */
  readonly where: string;
  /** What is wrong, with the value unless that is a secret. */
  readonly what: string;
  readonly fix: string;
}

export function keyProblem(key: string, what: string, fix: string): Problem {
  return { where: `slipway:${key}`, what, fix };
}

export function describe(problem: Problem): string {
  return `${problem.where}: ${problem.what}. ${problem.fix}.`;
}

const MOST_SHOWN = 200;

/** Slipway will not go on. The message is for the user, and needs no stack trace. */
export class Refusal extends Error {
  constructor(readonly problems: readonly Problem[]) {
    const lines = problems.slice(0, MOST_SHOWN).map((problem) => `  - ${describe(problem)}`);
    if (problems.length > MOST_SHOWN) lines.push(`  ... and ${problems.length - MOST_SHOWN} more`);
    super([`Slipway found ${problems.length} problem${problems.length === 1 ? "" : "s"}:`, ...lines].join("\n"));
  }
}

export function refuse(where: string, what: string, fix: string): never {
  throw new Refusal([{ where, what, fix }]);
}

export function refuseIfAny(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new Refusal(problems);
}

export function messageOf(error: unknown): string {
  return (error as Error).message;
}

export type Path = readonly PropertyKey[];

export function keyName(path: Path): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`));
  return `slipway:${steps.join("").slice(1)}`;
}

/** Whether a value at, above or below this key was refused, so that a rule on it would only repeat the news. */
export type IsBroken = (key: string) => boolean;

/** Tells of a failed run: the cause once, the state that the cluster is in, and what to do. */
import { Refusal, messageOf } from "../../core/config";
import { healthOf } from "../../core/plan/health";
import { someOf } from "../../core/plan/plan-text";
import { lookAt, readSite, type Stack, type StackOptions } from "../stack";
import type { Message } from "./engine";
import { clock, type Progress } from "./progress";

const MOST_CAUSE_LINES = 14;
const MOST_PROBLEMS = 3;

/** The `command` plugin puts the whole command, in quotes, before what it printed. */
export function causeOf({ text }: Message): string {
  return text
    .replace(/^[^]*?: running "(?:[^"\\]|\\.)*":\s*(?=\S)/, "")
    .replace(/: running "(?:[^"\\]|\\.)*":\s*$/, "")
    .replace(/^slipway: /gm, "")
    .trim();
}

export const refusalOf = (errors: readonly Message[]): string => [...new Set(errors.map(causeOf))].join("\n");

async function healthLines(options: StackOptions): Promise<string[]> {
  const stack = await readSite(options);
  // A first install and an OpenShift cluster have no status to give.
  if (stack.record === undefined || "openshift" in stack.cluster) return [];
  const { problems } = healthOf(stack.cluster, (await lookAt(stack as Stack)).inspections, Date.now());
  if (problems.length === 0) return ["The cluster is healthy now."];
  const more = problems.length > MOST_PROBLEMS ? ["and more: see slipway status"] : [];
  const listed = [...problems.slice(0, MOST_PROBLEMS), ...more].map((each) => `  - ${each}`);
  return ["The cluster is not healthy now:", ...listed];
}

/** A refusal means that the stack has no one cluster on hosts to ask. */
const unknownHealth = (error: unknown): string[] =>
  error instanceof Refusal ? [] : [`The cluster's health is not known: ${messageOf(error).split("\n")[0]}`];

export async function failureOf(
  errors: readonly Message[],
  progress: Progress,
  options: StackOptions,
): Promise<string> {
  const ofSteps = errors.flatMap((error) => {
    const step = progress.running.get(error.urn ?? "");
    return step ? [{ ...step, cause: causeOf(error) }] : [];
  });
  const [first, ...others] = ofSteps;
  if (!progress.hasBegun) return refusalOf(errors);
  const lines = (first?.cause ?? refusalOf(errors)).split("\n");
  const alsoFailed = [...new Set(others.map(({ host }) => host))].filter((host) => host !== first?.host);
  const { done, left } = progress.standing;
  return [
    `Failed after ${clock(Date.now() - progress.began)}${first ? ` at ${first.host}: ${first.doing}` : ""}.`,
    ...lines.slice(first ? -MOST_CAUSE_LINES : 0).map((line) => `  ${line}`),
    ...(alsoFailed.length > 0 ? [`Steps failed on ${someOf(alsoFailed)} too.`] : []),
    `Finished: ${someOf(done) || "none"}. Not finished: ${someOf(left) || "none"}.`,
    ...(await healthLines(options).catch(unknownHealth)),
    "Mend the cause or revert the edit, and run slipway up again. It goes on from here.",
  ].join("\n");
}

/** Tells of a failed run: the cause once, the state that the cluster is in, and what to do. */
import { healthOf } from "../../core/plan/health";
import { someOf } from "../../core/plan/plan-text";
import { lookAt, withStack, type StackOptions } from "../stack";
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

async function healthLines(options: StackOptions): Promise<string[]> {
  const lines: string[] = [];
  const look: Parameters<typeof withStack>[1] = async (stack) => {
    const { problems } = healthOf(stack.cluster, (await lookAt(stack)).inspections, Date.now());
    const more = problems.length > MOST_PROBLEMS ? ["and more: see slipway status"] : [];
    const listed = [...problems.slice(0, MOST_PROBLEMS), ...more].map((each) => `  - ${each}`);
    lines.push(
      ...(problems.length === 0 ? ["The cluster is healthy now."] : ["The cluster is not healthy now:", ...listed]),
    );
  };
  // A first install and an OpenShift cluster have no status to give.
  await withStack(options, look).catch(() => {});
  return lines;
}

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
  if (!progress.hasBegun) return [...new Set(errors.map(causeOf))].join("\n");
  const lines = (first?.cause ?? [...new Set(errors.map(causeOf))].join("\n")).split("\n");
  const alsoFailed = [...new Set(others.map(({ host }) => host))].filter((host) => host !== first?.host);
  const { done, left } = progress.standing;
  return [
    `Failed after ${clock(Date.now() - progress.began)}${first ? ` at ${first.host}: ${first.doing}` : ""}.`,
    ...lines.slice(first ? -MOST_CAUSE_LINES : 0).map((line) => `  ${line}`),
    ...(alsoFailed.length > 0 ? [`Steps failed on ${someOf(alsoFailed)} too.`] : []),
    `Finished: ${someOf(done) || "none"}. Not finished: ${someOf(left) || "none"}.`,
    ...(await healthLines(options)),
    "Mend the cause or revert the edit, and run slipway up again. It goes on from here.",
  ].join("\n");
}

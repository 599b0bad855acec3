import { destroys, type RunPlan } from "../../core/plan/actions";
import { planText, remarksOf, rowsOf, summaryOf } from "../../core/plan/plan-text";
import type { StackOptions } from "../stack";
import { refusalOf } from "./failure";
import { preview, withPlans, type Preview } from "./preview";

const JSON_VERSION = 1;

export function asText({ plans, warnings }: Preview): string {
  const columns = Math.max(40, process.stdout.columns || Infinity);
  return [...warnings.map((warning) => `warning: ${warning}`), ...plans.map((each) => planText(each, columns))].join(
    "\n",
  );
}

function asJson(found: Preview): string {
  const { succeeded, warnings, changes } = found;
  const plans = succeeded ? found.plans : [];
  const actionsOf = ({ cluster, stages }: RunPlan): object[] =>
    stages.flat().map(({ host = null, action, unit = null, reason }) => ({
      ...{ cluster: cluster || null, host, action, unit, reason },
      destroys: destroys({ action }),
    }));
  const clusters = plans
    .filter(({ cluster }) => cluster)
    .map((plan) => ({
      name: plan.cluster,
      summary: summaryOf(plan),
      apiStaysUp: plan.api?.staysUp ?? null,
      notes: plan.notes,
    }));
  const outcome = succeeded ? (changes.length > 0 ? "changes" : "no-changes") : "refused";
  const refusal = succeeded ? null : refusalOf(found.errors);
  return JSON.stringify(
    { version: JSON_VERSION, outcome, refusal, warnings, clusters, actions: plans.flatMap(actionsOf) },
    undefined,
    2,
  );
}

/** A value from the stack file must not become a link, a mention or a cell of its own. */
const escaped = (text: string): string =>
  text
    .replace(/[\\`*_[\]<>|~&#!$]/g, "\\$&")
    .replaceAll("@", "@<!-- -->")
    .replaceAll("\n", "<br>");

function markdownOf(plan: RunPlan): string[] {
  const rows = rowsOf(plan).map(({ stage, hosts, what, reason, destroys: isBold }) => {
    const cells = [String(stage), hosts, what, reason].map((cell) => (isBold ? `**${escaped(cell)}**` : escaped(cell)));
    return `| ${cells.join(" | ")} |`;
  });
  const table = ["| Stage | Hosts | Action | Reason |", "| --- | --- | --- | --- |", ...rows].join("\n");
  return [`**${escaped(summaryOf(plan))}**`, ...(rows.length > 0 ? [table] : []), ...remarksOf(plan).map(escaped)];
}

function asMarkdown(found: Preview): string {
  const body = found.succeeded
    ? found.plans.flatMap(markdownOf)
    : ["**The preview was refused.**", refusalOf(found.errors).replace(/^/gm, "    ")];
  return [...body, ...found.warnings.map((warning) => `> Warning: ${escaped(warning)}`)].join("\n\n");
}

export async function plan(options: StackOptions & { json?: boolean; markdown?: boolean }): Promise<void> {
  await withPlans(options, async (folder) => {
    const found = await preview(options, folder);
    if (options.json || options.markdown) console.log(options.json ? asJson(found) : asMarkdown(found));
    else if (found.succeeded) console.log(asText(found));
    else console.error(refusalOf(found.errors));
    process.exitCode = found.succeeded ? (found.changes.length > 0 ? 2 : 0) : 1;
  });
}

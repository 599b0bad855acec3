import { countsOf } from "../../core/plan/plan-text";
import { confirm } from "../confirm";
import type { StackOptions } from "../stack";
import { runPulumi } from "./engine";
import { failureOf, refusalOf } from "./failure";
import { asText } from "./plan";
import { preview, withPlans } from "./preview";
import { Progress, clock } from "./progress";

export async function up(options: StackOptions & { yes?: boolean }): Promise<void> {
  await withPlans(options, async (folder) => {
    const found = await preview(options, folder);
    if (!found.succeeded) throw new Error(refusalOf(found.errors));
    console.log(asText(found));
    if (found.changes.length > 0 && !options.yes) await confirm("up", "Run this plan?");

    // With no changes it runs all the same, since only a run writes the stack's outputs.
    const progress = new Progress(found);
    const ending = await runPulumi(options, ["up", "--yes", "--skip-preview"], folder, (event) =>
      progress.follow(event),
    ).finally(() => progress.stop());
    for (const warning of ending.warnings) if (!found.warnings.includes(warning)) console.log(`warning: ${warning}`);
    if (!ending.succeeded) throw new Error(await failureOf(ending.errors, progress, options));

    const stages = found.plans.flatMap((plan) => plan.stages);
    const isNew = found.plans.some(({ cluster, api }) => cluster && api === undefined);
    const next = isNew
      ? "slipway kubeconfig gives its login, and slipway verify tries it"
      : "slipway verify tries the cluster";
    const hasHosts = found.plans.some(({ hosts }) => hosts.length > 0);
    console.log(
      `Done in ${clock(Date.now() - progress.began)}: ${countsOf({ stages })}.${hasHosts && stages.length > 0 ? ` ${next}.` : ""}`,
    );
  });
}

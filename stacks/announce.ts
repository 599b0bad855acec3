import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../core/config";
import { unlisted, type RunPlan } from "../core/plan/actions";
import { planText, rowsOf, tableOf } from "../core/plan/plan-text";
import { PLANS_VARIABLE, readPlan, writePlan } from "../core/steps/plan-files";
import { STACK_FILE_CLUSTER } from "./site";

/** Prints the plan. Under `slipway up` it refuses a run that would do more than was confirmed, so nothing may be declared before it. */
export function announce(cluster: string, parts: Omit<RunPlan, "cluster" | "title">): void {
  const [stack, folder] = [pulumi.getStack(), process.env[PLANS_VARIABLE]];
  const title = cluster === STACK_FILE_CLUSTER ? stack : `${cluster} in ${stack}`;
  const plan = { ...parts, cluster, title, stages: parts.stages.filter((stage) => stage.length > 0) };
  if (!folder) return void pulumi.log.info(planText(plan));
  if (pulumi.runtime.isDryRun()) return writePlan(folder, plan);
  const added = unlisted(readPlan(folder, cluster)?.stages ?? [], plan.stages);
  if (added.length === 0) return;
  const rows = tableOf(rowsOf({ stages: [added] })).join("\n");
  const what = `something has changed since the plan was shown, and the run would now also do this:\n${rows}\nNo host was touched`;
  refuse(title, what, "Run slipway up again for the new plan");
}

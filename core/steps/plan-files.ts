/** `slipway plan` and `slipway up` name a folder. A preview leaves each cluster's plan there, and the run then keeps to it. */
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunPlan } from "../plan/actions";

export const PLANS_VARIABLE = "SLIPWAY_PLANS";

const fileOf = (folder: string, cluster: string): string => join(folder, `${encodeURIComponent(cluster)}.json`);
const read = (file: string): RunPlan => JSON.parse(readFileSync(file, "utf8")) as RunPlan;

export const writePlan = (folder: string, plan: RunPlan): void =>
  writeFileSync(fileOf(folder, plan.cluster), JSON.stringify(plan));

export const readPlans = (folder: string): RunPlan[] =>
  readdirSync(folder)
    .sort()
    .map((name) => read(join(folder, name)));

/** A preview has no plan for a cluster whose addresses it does not know yet. */
export function readPlan(folder: string, cluster: string): RunPlan | undefined {
  return existsSync(fileOf(folder, cluster)) ? read(fileOf(folder, cluster)) : undefined;
}

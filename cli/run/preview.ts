import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Action, RunPlan } from "../../core/plan/actions";
import { readPlans } from "../../core/steps/plan-files";
import { pulumi, withPulumi, type StackOptions } from "../stack";
import { resourceName } from "../../core/plan/urn";
import { runPulumi, type Ending, type StepEventMetadata } from "./engine";

export interface Preview extends Ending {
  /** One for each cluster, and one more for what Pulumi would change beside them. */
  readonly plans: readonly RunPlan[];
  /** The resources that Pulumi would change. */
  readonly changes: readonly StepEventMetadata[];
}

const VERBS: Readonly<Record<string, Action["action"]>> = {
  create: "create",
  update: "apply",
  replace: "delete",
  delete: "delete",
};

/** A program's own resources, images, and objects that change only in a secret. Slipway's plans cannot know of those. */
function othersIn(changes: readonly StepEventMetadata[], plans: readonly RunPlan[]): Action[] {
  const units = new Set(plans.flatMap(({ stages }) => stages.flat().map(({ unit }) => unit)));
  return changes.flatMap(({ urn, type, op, old, new: next }): Action[] => {
    const { kind, metadata } = (next ?? old)?.inputs ?? {};
    const { namespace, name } = (metadata ?? {}) as { namespace?: string; name?: string };
    const isObject = type.startsWith("kubernetes:");
    const unit = isObject ? `${kind} ${[namespace ?? [], name].flat().join("/")}` : `${type} ${resourceName(urn)}`;
    const isPush = urn.includes("ImageRegistry$command:") && next?.inputs.create !== undefined;
    const isTold = isObject
      ? units.has(unit) || (op === "delete" && old?.retainOnDelete)
      : urn.includes("slipway:index:") && !isPush;
    if (isTold || !(next ?? old)?.custom || type.startsWith("pulumi:")) return [];
    return [{ action: VERBS[op] ?? "apply", unit, reason: `Pulumi would ${op} it` }];
  });
}

export async function preview(options: StackOptions, folder: string): Promise<Preview> {
  const changes: StepEventMetadata[] = [];
  const ending = await runPulumi(options, ["preview"], folder, ({ resourcePreEvent: event }) => {
    if (event && event.metadata.op in VERBS) changes.push(event.metadata);
  });
  const plans = readPlans(folder);
  const others = othersIn(changes, plans);
  const more: RunPlan = { cluster: "", title: "the other resources", hosts: [], stages: [others], notes: [] };
  const isUntold = changes.length > 0 && others.length === 0 && plans.every(({ stages }) => stages.length === 0);
  const note = `Pulumi changes ${changes.length} of its resources, with no restart. pulumi preview lists them.`;
  const told = plans.map((plan, index) => (isUntold && index === 0 ? { ...plan, notes: [...plan.notes, note] } : plan));
  return { ...ending, changes, plans: others.length > 0 ? [...told, more] : told };
}

/** Works on the stack, in this folder's lab if that is where it is, with a folder for its plans. */
export async function withPlans(options: StackOptions, work: (folder: string) => Promise<void>): Promise<void> {
  await withPulumi(
    () => pulumi(options, "stack", "--show-name"),
    async () => {
      const folder = mkdtempSync(join(tmpdir(), "slipway-plans-"));
      await work(folder).finally(() => rmSync(folder, { recursive: true }));
    },
  );
}

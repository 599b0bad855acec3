import type { Host } from "../../../core/config";
import { isOptional, versionIn, type VersionedAddon } from "../../../core/config/addons";
import { factsOf, type Plan } from "../../../core/plan";
import type { Action } from "../../../core/plan/actions";
import { sha256, type StepSpec } from "../../../core/steps/spec";
import { arrow } from "../step-actions";

/** What an add-on's step does to its objects if it runs. It also runs to repair them, and for the nodes that join. */
export function addonChange(
  plan: Plan,
  host: Host,
  { addon, version }: VersionedAddon,
  step: StepSpec,
): Action | undefined {
  const [was, unit] = [versionIn(plan.record?.versions, addon), addon.title];
  if (was === undefined && isOptional(addon)) return { action: "create", unit, reason: `for slipway:${addon.key}` };
  const isChanged = step.files?.some(({ path, content }) => {
    const found = factsOf(plan.inspections, host.name)?.files[path];
    return found !== undefined && (found.recordedSum ?? found.sum) !== sha256(content);
  });
  const reason = arrow(was, version) ?? (isChanged ? "its objects change, which may replace its pods" : undefined);
  return reason === undefined ? undefined : { action: "apply", unit, reason };
}

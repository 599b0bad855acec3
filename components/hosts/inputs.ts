/** A step's inputs in this run, which the plan and the step's resource must agree on. */
import * as pulumi from "@pulumi/pulumi";
import type { SitePlan } from "../../core/plan";
import { invocationOf, type Invocation } from "../../core/steps/invocation";
import type { Host } from "../../core/config";
import type { Payload } from "../../core/steps/spec";
import type { Step } from "./step";

export function invoke(plan: SitePlan, host: Host, step: Step): Invocation {
  // A rotation runs the step with other keys first, and so changes the host's record after the inspection has read it.
  const again = step.again || (step.keyed !== undefined && plan.rotation !== undefined);
  return invocationOf(plan, host, { ...step, again });
}

/** A step's own secrets, and the stack's proxy, which may hold a password. */
export function secretsOf(
  { plan, noProxy }: { readonly plan: SitePlan; readonly noProxy: string },
  step: Step,
  { thisRun }: Invocation,
  keys = step.keyed?.keys,
): pulumi.Output<Payload> {
  const secrets = pulumi.output(
    (keys && step.keyed?.secrets(keys)) ?? step.secrets?.(thisRun) ?? {},
  ) as pulumi.Output<Payload>;
  const { proxy } = plan.cluster.downloads;
  if (proxy === undefined) return secrets;
  return secrets.apply(({ files, settings }): Payload => ({
    files,
    settings: { ...settings, proxy, "no-proxy": noProxy },
  }));
}

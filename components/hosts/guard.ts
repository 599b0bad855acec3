import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { SitePlan } from "../../core/plan";
import { onceApplied, requireApplied } from "./applied";
import { slipwayCommand } from "./slipway-command";

/**
 * The cluster's last resource. A destroy comes to it first, so nothing is deleted yet when `protect` refuses that, or
 * when its own delete refuses a destroy of only a part.
 */
export function guardCommand(
  prefix: string,
  { cluster, clusterId }: SitePlan,
  after: readonly pulumi.Resource[],
  opts?: Pick<pulumi.ResourceOptions, "parent" | "aliases">,
): local.Command {
  const name = `${prefix}-protect`;
  const inputs = {
    delete: slipwayCommand("check-delete"),
    stdin: JSON.stringify({ clusterId }),
    addPreviousOutputInEnv: false,
  };
  const options = { ...opts, dependsOn: onceApplied(after), protect: cluster.protect };
  return requireApplied(name, new local.Command(name, inputs, options));
}

/** A run that fails must not record a cluster that it did not build. */
export function whenDone(guard: pulumi.Resource): pulumi.Output<unknown> {
  return guard.urn.apply(async () => void (await onceApplied([guard])));
}

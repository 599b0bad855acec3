import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { packStoredOrder } from "../../core/steps/packed";
import type { WipeOrder } from "../../core/steps/wipe";
import { onceApplied, type Prerequisite } from "./applied";
import { slipwayCommand } from "./slipway-command";

/**
 * Declares a wipe for each host, and gives the teardown, which a destroy deletes before them. It tells each host that it
 * need not have left its cluster first.
 * @param after What must outlive a host's wipe.
 */
export function declareWipes(
  prefix: string,
  { clusterId, hosts }: WipeOrder,
  after: (name: string) => readonly Prerequisite[],
  parent: pulumi.Resource,
): pulumi.Resource {
  const onDelete = (name: string, verb: string, order: string, earlier: readonly Prerequisite[]): pulumi.Resource => {
    const inputs = { delete: slipwayCommand(verb), stdin: pulumi.secret(order), addPreviousOutputInEnv: false };
    return new local.Command(`${prefix}-${name}`, inputs, { parent, dependsOn: onceApplied(earlier) });
  };
  const wipes = hosts.map((host) => {
    const order: WipeOrder = { clusterId, hosts: [host] };
    return onDelete(`${host.name}-wipe`, "wipe", JSON.stringify(order), after(host.name));
  });
  return onDelete("teardown", "release", packStoredOrder({ clusterId, hosts } satisfies WipeOrder), wipes);
}

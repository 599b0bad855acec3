import type { Cluster } from "../config";
import { addonsOf, stepNameOf, workloadsOf } from "../config/addons";
import { allFacts, type Inspections } from "./facts";

export interface AddonHealth {
  readonly name: string;
  readonly version: string;
  /** Both count the pods of all its workloads. */
  readonly ready: number;
  readonly wanted: number;
  /** Its objects that someone has changed or deleted. */
  readonly drift: readonly string[];
}

/** Goes by what a control plane was last told to run, since the stack file may have been edited since. */
export function addonHealthOf(
  cluster: Cluster,
  inspections: Inspections,
): { addons: AddonHealth[]; problems: string[] } {
  const facts = allFacts(inspections).find(({ nodes, immutable }) => nodes && immutable?.versions.addons);
  if (facts?.immutable === undefined) return { addons: [], problems: [] };
  const problems: string[] = [];
  const addons = addonsOf({ cluster, versions: facts.immutable.versions }).map((chosen): AddonHealth => {
    const { addon, version } = chosen;
    const found = facts.workloads.filter((each) => each.addon === addon.name);
    for (const { name } of workloadsOf(cluster, chosen))
      if (!found.some((each) => each.name === name)) problems.push(`${addon.title}: ${name} is missing`);
    for (const { name, ready } of found) if (ready === 0) problems.push(`${addon.title}: no pod of ${name} is Ready`);
    const sum = (field: "ready" | "wanted"): number => found.reduce((total, each) => total + each[field], 0);
    const drift = facts.steps[stepNameOf(addon)]?.drift ?? [];
    return { name: addon.name, version, ready: sum("ready"), wanted: sum("wanted"), drift };
  });
  return { addons, problems };
}

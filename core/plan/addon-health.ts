import type { Cluster } from "../config";
import { addonsOf, stepNameOf, workloadsOf } from "../config/addons";
import { allFacts, type Inspections } from "./facts";
import type { Finding } from "./finding";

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
): { addons: AddonHealth[]; findings: Finding[] } {
  const facts = allFacts(inspections).find(({ nodes, immutable }) => nodes && immutable?.versions.addons);
  if (facts?.immutable === undefined) return { addons: [], findings: [] };
  const findings: Finding[] = [];
  const addons = addonsOf({ cluster, versions: facts.immutable.versions }).map((chosen): AddonHealth => {
    const { addon, version } = chosen;
    const found = facts.workloads.filter((each) => each.addon === addon.name);
    for (const { name } of workloadsOf(cluster, chosen))
      if (!found.some((each) => each.name === name))
        findings.push({ where: addon.title, what: `${name} is missing, or has lost its label`, next: "slipway up" });
    for (const { name, namespace, ready } of found)
      if (ready === 0)
        findings.push({
          where: addon.title,
          what: `no pod of ${name} is Ready`,
          next: `kubectl describe pods --namespace ${namespace} ${name}`,
        });
    const sum = (field: "ready" | "wanted"): number => found.reduce((total, each) => total + each[field], 0);
    const drift = facts.steps[stepNameOf(addon)]?.drift ?? [];
    return { name: addon.name, version, ready: sum("ready"), wanted: sum("wanted"), drift };
  });
  return { addons, findings };
}

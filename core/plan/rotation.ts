import type { Cluster, Problem } from "../config";
import { allFacts, factsOf, type Inspections } from "./facts";
import type { ImmutableSettings } from "./record";

export interface Rotation {
  /** Whether every host has its new certificates already, so that only the old CAs are left to drop. */
  readonly switched: boolean;
}

const where = "slipway:pki.generation";

/** @param alsoUnderWay What else this run would do that a rotation cannot share a run with. */
export function planRotation(
  cluster: Cluster,
  inspections: Inspections,
  immutable: ImmutableSettings | undefined,
  alsoUnderWay: readonly string[],
): { changes?: Rotation; problems: Problem[]; warnings: Problem[] } {
  const wanted = cluster.pki.generation;
  const refusal = (what: string, fix: string): { problems: Problem[]; warnings: [] } => ({
    problems: [{ where, what: `it is ${wanted}, but ${what}`, fix }],
    warnings: [],
  });
  if (immutable === undefined) return { problems: [], warnings: [] };
  const stages = allFacts(inspections).flatMap((facts) => facts.rotation ?? []);
  const begun = Math.max(immutable.generation, ...stages.map((stage) => stage.generation));
  if (wanted < begun) return refusal(`the cluster has CAs of generation ${begun}`, `Use ${begun}`);
  if (wanted === immutable.generation) return { problems: [], warnings: [] };
  if (begun !== immutable.generation && begun !== wanted)
    return refusal(`the rotation to ${begun} is not finished`, `Use ${begun} first`);

  if (begun !== wanted) {
    const missing = cluster.hosts.filter(({ name }) => {
      const facts = factsOf(inspections, name);
      return !facts?.ownerFile || !facts.healthy;
    });
    const fix = `Keep ${immutable.generation} until a run has made the cluster whole`;
    if (missing.length > 0)
      return refusal(`${missing.map(({ name }) => name).join(", ")} is new, away or unhealthy`, fix);
    if (alsoUnderWay.length > 0) return refusal(`this run also holds ${alsoUnderWay.join(" and ")}`, fix);
  }
  const warning = {
    where,
    what: "the CAs are rotated, which restarts every pod that mounts one, and after which old kubeconfigs stop working",
    fix: "Fetch a new one afterwards",
  };
  const switched = stages.some((stage) => stage.generation === wanted && stage.switched);
  return { changes: { switched }, problems: [], warnings: [warning] };
}

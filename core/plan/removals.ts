/** A mistyped count or a lost line looks just like a wish to remove hosts, so large removals must be confirmed. */
import { keyProblem, type Problem, type Site } from "../config";

export interface Removal {
  /** The hosts that the run would drain or wipe. */
  readonly leaving: readonly string[];
  /** Before the run, so with those that leave. */
  readonly healthyWorkers: readonly string[];
}

const inOrder = (names: readonly string[]): string =>
  names.toSorted((one, other) => one.localeCompare(other, "en", { numeric: true })).join(", ");

export function unconfirmedRemovals({ protect, allowRemoval }: Site, { leaving, healthyWorkers }: Removal): Problem[] {
  const workers = healthyWorkers.filter((name) => leaving.includes(name));
  const guarded = protect ? leaving : workers.length * 2 > healthyWorkers.length ? workers : [];
  if (guarded.every((name) => allowRemoval.includes(name))) return [];
  const reason = protect
    ? "and slipway:protect is true"
    : `and so ${workers.length} of the ${healthyWorkers.length} healthy workers`;
  const fix = `Put back what was not meant to go, or confirm it with slipway:allowRemoval: [${inOrder(guarded)}]`;
  return [keyProblem("hosts", `this would remove ${inOrder(guarded)}, ${reason}`, fix)];
}

/** A name that stays on the list would let a later mistake through. */
export function idleConfirmations({ hosts, allowRemoval }: Site, { leaving }: Removal): Problem[] {
  const staying = hosts
    .map(({ name }) => name)
    .filter((name) => allowRemoval.includes(name) && !leaving.includes(name));
  if (staying.length === 0) return [];
  const what = `it names ${inOrder(staying)}, which this run does not remove`;
  return [keyProblem("allowRemoval", what, "List only hosts that you take out of slipway:hosts")];
}

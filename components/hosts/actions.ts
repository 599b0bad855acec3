/** What a run would do to hosts, for the plan of either platform. Nothing is declared here. */
import type { Host } from "../../core/config";
import { memoize } from "../../core/memoize";
import { factsOf, type SitePlan } from "../../core/plan";
import type { VmPlan } from "../../core/plan/vms";
import type { Action } from "../../core/plan/actions";
import { restartsOf, type StepOnHost } from "../../core/steps/restarts";
import { ifKnown } from "../outputs";
import type { Keys } from "../pki/keys";
import { ownResources } from "../state";
import { invoke, secretsOf } from "./inputs";
import type { Step } from "./step";

const withPlaceholders = memoize((keys: Keys) => keys.withPlaceholders());

/** The drift that a step will mend, less what the reasons for its restarts have told already. */
export function repairsOf({ inspections }: SitePlan, host: Host, step: string, told: readonly Action[] = []): Action[] {
  const drift = factsOf(inspections, host.name)?.steps[step]?.drift ?? [];
  // A unit in a crash loop runs at one inspection and not at the next, which must not make two different plans.
  const isToldBy = (each: string, { unit, reason }: Action): boolean =>
    reason.includes(each) || [`${unit}.service is not running`, `${unit}.service keeps crashing`].includes(each);
  const left = drift.filter((each) => !told.some((action) => isToldBy(each, action)));
  return left.length > 0 ? [{ action: "repair", host: host.name, unit: step, reason: left.join("; ") }] : [];
}

export async function actionsOfStep(
  site: { readonly plan: SitePlan; readonly noProxy: string },
  host: Host,
  step: Step,
  {
    versionChange = () => undefined,
    areSecretsKnown = true,
  }: Partial<Pick<StepOnHost, "versionChange">> & { areSecretsKnown?: boolean } = {},
): Promise<Action[]> {
  const facts = factsOf(site.plan.inspections, host.name);
  if (facts === undefined) return [];
  const invocation = invoke(site.plan, host, step);
  const secrets =
    (await ifKnown(secretsOf(site, step, invocation))) ??
    (step.keyed && (await ifKnown(secretsOf(site, step, invocation, await withPlaceholders(step.keyed.keys)))));
  if (!invocation.isDue && (!areSecretsKnown || (secrets !== undefined && !invocation.lacks(secrets)))) return [];
  const restarts = restartsOf({ spec: step, secrets: secrets ?? {}, facts, versionChange });
  const actions = [...restarts, ...repairsOf(site.plan, host, step.name, restarts)];
  const update: Action = { action: "update", unit: step.name, reason: "the step runs, and restarts nothing" };
  return (actions.length > 0 ? actions : [update]).map((each) => ({ ...each, host: host.name }));
}

/** Pulumi deletes these last. The state is asked, since the record knows nothing of a host that a failed run has added. */
export async function removalsOf(name: string, { cluster }: SitePlan, vms?: VmPlan): Promise<Action[]> {
  return (await ownResources(name)).flatMap(({ name: own, type, inputs }): Action[] => {
    const [, host, kind] = /^(.+)-(wipe|removal|machine)$/.exec(own) ?? [];
    if (host === undefined || type !== "command:local:Command" || inputs?.delete === undefined) return [];
    if (cluster.hosts.some((each) => each.name === host) || vms?.offlineVms?.[host]) return [];
    const reason = `it is no longer listed${kind === "machine" ? ", and its lab machine goes too" : ""}`;
    return [kind === "removal" ? { action: "delete-vm", host, unit: "VM", reason } : { action: "wipe", host, reason }];
  });
}

/** @param kept The names of the steps' resources that the run declares, less the cluster's own. */
export async function notesOnDeletes(name: string, kept: ReadonlySet<string>): Promise<string[]> {
  const dropped = (await ownResources(name)).filter(
    (each) => each.type === "command:remote:Command" && !kept.has(each.name),
  );
  return dropped.length > 0 ? [IDLE_DELETES] : [];
}

export const IDLE_DELETES = "Where Pulumi deletes a remote Command or a tls resource, that touches no host.";

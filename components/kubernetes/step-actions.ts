/** What one step would do on one host of a Kubernetes cluster. */
import type { Host } from "../../core/config";
import { factsOf, hasBegun, type Plan } from "../../core/plan";
import type { Action } from "../../core/plan/actions";
import { ROTATION } from "../../core/plan/operation-actions";
import { noProxy } from "../../core/supply/artifacts";
import { actionsOfStep } from "../hosts/actions";
import type { Step } from "../hosts/step";
import { hostSettingActions } from "./host-settings/actions";

const NEW_KEYS = /(new certificates|a new kubeconfig)(; (new certificates|a new kubeconfig))?/;

export const arrow = (old: string | undefined, wanted: string): string | undefined =>
  old === undefined || old === wanted ? undefined : `${old} -> ${wanted}`;

/** A host that was away, or a run that failed, has left other versions than the record's. */
export function versionChange(
  { versions, inspections, record }: Plan,
  { name }: Host,
  program: string,
): string | undefined {
  const { installed, immutable } = factsOf(inspections, name) ?? {};
  if (program === "etcd" || program === "containerd") return arrow(installed?.[program], versions[program]);
  if (program === "flanneld") return arrow(record?.versions.flannel, versions.flannel);
  const ofNode = arrow(installed?.kubernetes, versions.kubernetes);
  if (program === "kubelet") return ofNode;
  if (program === "kube-proxy") return ofNode ?? arrow(record?.versions.kubernetes, versions.kubernetes);
  return arrow(immutable?.versions.kubernetes, versions.kubernetes);
}

/** The plan says of such a host only that it is installed, or taken over. */
export const isNew = (plan: Plan, host: Host): boolean =>
  plan.inspections.get(host.name)?.state !== "unreachable" &&
  (factsOf(plan.inspections, host.name)?.kubeadm !== undefined ||
    !["runtime", "etcd"].some((step) => hasBegun(plan, host, step)));

/** A kubelet is also restarted to make it ask for certificates, with no change to its files. */
function rejoinOf({ inspections, rotation }: Plan, host: Host, step: Step): Action[] {
  const facts = factsOf(inspections, host.name);
  const reason =
    (step.name === "kubelet" && rotation?.switched === false && ROTATION) ||
    (step.thisRun === "rejoin" && "its certificates have expired") ||
    (step.name === "prompt" && step.again && !facts?.joined && "it has yet to join");
  return reason && facts?.units["kubelet.service"]
    ? [{ action: "restart", host: host.name, unit: "kubelet", reason }]
    : [];
}

/** A step that does more than the plan could tell from its files is no longer a mere update. */
export const withAlso = (more: readonly Action[], actions: readonly Action[]): Action[] => [
  ...more,
  ...actions.filter(({ action }) => action !== "update" || more.length === 0),
];

export async function stepActions(plan: Plan, host: Host, step: Step): Promise<Action[]> {
  if (isNew(plan, host)) return [];
  const actions = await actionsOfStep({ plan, noProxy: noProxy(plan.cluster) }, host, step, {
    versionChange: (program) => versionChange(plan, host, program),
  });
  const told = plan.rotation
    ? actions.map((each) => ({ ...each, reason: each.reason.replace(NEW_KEYS, ROTATION) }))
    : actions;
  const ofSettings = step.name === "host" && told.length > 0 ? hostSettingActions(plan, host) : [];
  return withAlso([...rejoinOf(plan, host, step), ...ofSettings], told);
}

/** The add-ons that a run removes, and what stands in the way of those that it adds. */
import { keyProblem, type Cluster, type Problem } from "../config";
import { ADDONS, isOptional, stepNameOf, switchOf, versionIn, withSwitch } from "../config/addons";
import type { AddonVersions, VersionedAddon } from "../config/addons";
import { ADDON_LABEL, type Addon } from "../config/addons/addon";
import { networkPolicy, policyIsUnset } from "../config/addons/network-policy";
import type { Manifest } from "../config/manifest";
import { allFacts, type Inspections } from "./facts";
import { someOf } from "./plan-text";

/** In the order of their removal. The record knows nothing of what a failed run added, or a restore brought back. */
export function removedAddons(wanted: AddonVersions, inspections: Inspections, recorded?: AddonVersions): Addon[] {
  const begun = new Set(allFacts(inspections).flatMap(({ begunSteps }) => begunSteps));
  const present = new Set(allFacts(inspections).flatMap(({ addonsPresent }) => addonsPresent));
  const isThere = (addon: Addon): boolean =>
    versionIn(recorded, addon) !== undefined || begun.has(stepNameOf(addon)) || present.has(addon.name);
  return ADDONS.filter(
    (addon) => isOptional(addon) && versionIn(wanted, addon) === undefined && isThere(addon),
  ).reverse();
}

const placeOf = ({ metadata: { namespace, name } }: Manifest): string => (namespace ? `${namespace}/${name}` : name);

function twinOf(cluster: Cluster, { twin }: Addon, objects: readonly Manifest[]): Manifest | undefined {
  return objects.find((object) => object.metadata.labels?.[ADDON_LABEL] === undefined && twin?.is(object, cluster));
}

/** @param holder Where these objects are, as in "the cluster". */
export function twinProblems(
  cluster: Cluster,
  addons: readonly VersionedAddon[],
  objects: readonly Manifest[],
  holder: string,
): Problem[] {
  return addons.flatMap(({ addon }) => {
    const twin = twinOf(cluster, addon, objects);
    if (twin === undefined) return [];
    const what = `${addon.title} would clash with the ${twin.kind} ${placeOf(twin)} in ${holder}`;
    return keyProblem(addon.key, what, "Remove that first, or set this key to false to keep it");
  });
}

/** An add-on that is only on by default gives way to a module that does its job. NetworkPolicy is never left to a guess. */
export function withoutTwins(given: Cluster, added: readonly VersionedAddon[], objects: readonly Manifest[]): Cluster {
  return added.reduce((cluster, { addon }) => {
    const givesWay = addon !== networkPolicy && switchOf(cluster, addon).enabled === undefined;
    return givesWay && twinOf(cluster, addon, objects) ? withSwitch(cluster, addon, { enabled: false }) : cluster;
  }, given);
}

export function ignoredPolicyProblems(objects: readonly Manifest[]): Problem[] {
  const policies = objects.filter(({ kind }) => kind === "NetworkPolicy").map(placeOf);
  if (policies.length === 0) return [];
  const cause = `the cluster has ignored its policies so far (${someOf(policies)}), so enforcing them may cut traffic`;
  return [policyIsUnset(cause, "Check them, and set it to true")];
}

/** The checks of add-ons that need the cluster's objects. Each asks only in a run that could be refused by it. */
import { keyProblem, type Problem } from "../config";
import { newAddons, versionIn } from "../config/addons";
import { networkPolicy, policyIsUnset } from "../config/addons/network-policy";
import { storage } from "../config/addons/storage";
import type { Manifest } from "../config/manifest";
import type { Plan } from "../plan";
import { ignoredPolicyProblems, twinProblems } from "../plan/addons";
import { someOf } from "../plan/plan-text";
import type { Get } from "./kubectl";

interface Volume extends Manifest {
  readonly spec: {
    readonly local?: object;
    readonly hostPath?: object;
    readonly claimRef?: { readonly namespace: string; readonly name: string };
    readonly nodeAffinity?: { readonly required?: object };
  };
}

async function list<T extends Manifest>(get: Get, kind: string): Promise<T[]> {
  const text = await get(kind, "--ignore-not-found", "--output=json");
  const found = JSON.parse(text || '{"items":[]}') as T & { items?: T[] };
  return found.items ?? [found];
}

export async function newAddonProblems(plan: Plan, get?: Get): Promise<Problem[]> {
  const { cluster, record } = plan;
  const added = record ? newAddons(plan, record.versions) : [];
  const isUnasked =
    added.some(({ addon }) => addon === networkPolicy) && cluster.addons.networkPolicy?.enabled === undefined;
  if (get === undefined) {
    const cause = "no API server can tell whether the cluster holds policies, which it has ignored so far";
    const what = "no API server can tell whether the cluster has one of its own";
    return added.map(({ addon }) =>
      addon === networkPolicy && isUnasked
        ? policyIsUnset(cause, "Set it to true once the cluster works again")
        : keyProblem(addon.key, what, "Repair the cluster in one run, and switch this on in the next"),
    );
  }
  const kinds = new Set(added.flatMap(({ addon }) => addon.twin?.kinds ?? []));
  if (isUnasked) kinds.add("networkpolicies.networking.k8s.io");
  const objects: Manifest[] = [];
  for (const kind of kinds) objects.push(...(await list(get, kind)));
  return [...twinProblems(cluster, added, objects, "the cluster"), ...ignoredPolicyProblems(objects)];
}

/** Such a volume's data is on no other node, so its claim would never bind again. */
export async function localVolumeProblems({ cluster, departures, record }: Plan, get?: Get): Promise<Problem[]> {
  const leaving = departures.nodes.filter(
    (name) => !cluster.allowRemoval.includes(name) && !record?.offlineVms?.[name],
  );
  if (leaving.length === 0) return [];
  const fix = (name: string): string => `confirm the loss with slipway:allowRemoval: [${name}]`;
  if (get === undefined) {
    const mayHold = (name: string): boolean =>
      versionIn(record?.versions, storage) !== undefined && record?.nodes[name]?.roles.includes("worker") === true;
    const what = "no API server can tell whether it holds local volumes";
    return leaving.filter(mayHold).map((where) => ({ where, what, fix: `Repair the cluster first, or ${fix(where)}` }));
  }
  const volumes = await list<Volume>(get, "persistentvolumes");
  return leaving.flatMap((where) => {
    const claims = volumes.flatMap(({ spec: { local, hostPath, claimRef, nodeAffinity = {} } }) => {
      const isThere = (local ?? hostPath) !== undefined && JSON.stringify(nodeAffinity).includes(`"${where}"`);
      return isThere && claimRef ? `${claimRef.namespace}/${claimRef.name}` : [];
    });
    if (claims.length === 0) return [];
    const what = `it would leave the cluster, and it alone has the data of the claims ${someOf(claims, 20)}`;
    return { where, what, fix: `Move that data and delete them, or ${fix(where)}` };
  });
}

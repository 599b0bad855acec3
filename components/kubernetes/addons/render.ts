import { basename } from "node:path";
import { stepNameOf, workloadsOf, type VersionedAddon } from "../../../core/config/addons";
import { ADDON_LABEL } from "../../../core/config/addons/addon";
import { coredns } from "../../../core/config/addons/coredns";
import type { Plan } from "../../../core/plan";
import { forJoiners } from "../../../core/steps/joiners";
import { objectsFile, toYaml } from "../../../core/steps/objects";
import type { StepSpec } from "../../../core/steps/spec";
import { manifestsOf, pinsOf } from "../../../core/supply/artifacts";

export function addonStep(plan: Plan, chosen: VersionedAddon): StepSpec {
  const [{ cluster }, { addon, version }, manifests] = [plan, chosen, manifestsOf(chosen)];
  const label = { [ADDON_LABEL]: addon.name };
  const objects = addon.objects?.(cluster, version).map((object) => ({
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...label } },
  }));
  const kustomization = {
    resources: manifests.map(({ url }) => basename(url)),
    labels: [{ pairs: label }],
    patches: addon.patches?.(cluster, version).map((patch) => ({ patch: toYaml(patch) })),
  };
  return {
    name: stepNameOf(addon),
    script: "addon",
    // A run's one wait for its new nodes is in this step.
    ...(addon === coredns && forJoiners(plan)),
    settings: {
      addon: addon.name,
      cni: cluster.kubernetes.cni,
      namespace: addon.namespaces?.(cluster),
      "custom-kind": addon.customKinds,
      workload: workloadsOf(cluster, chosen).map((each) =>
        [each.kind, each.namespace, each.name, each.revision].join(" "),
      ),
      ...(manifests.length > 0 && {
        mirror: cluster.downloads.mirror,
        manifest: manifests.map(({ url }) => url),
        pin: manifests.flatMap((manifest) => pinsOf(cluster, manifest)),
      }),
    },
    files: [
      ...(manifests.length > 0 ? [objectsFile(`${addon.name}.kustomization`, [kustomization])] : []),
      ...(objects ? [objectsFile(addon.name, objects)] : []),
    ],
  };
}

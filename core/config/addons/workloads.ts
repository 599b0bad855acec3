/** The parts that the add-ons' own objects share. */
import { createHash } from "node:crypto";
import { taintsOf, withRole, type Cluster, type Text } from "../cluster";
import type { Manifest } from "../manifest";
import { binding, clusterRole } from "../rbac";

export const REVISION_LABEL = "slipway/revision";

interface Place {
  readonly name: string;
  readonly namespace: string;
}

interface Container {
  readonly image?: string;
  readonly ports?: readonly { readonly hostPort?: number }[];
}

interface Template {
  readonly metadata?: { readonly labels?: Text };
  readonly spec?: { readonly containers?: readonly Container[] };
}

export const labelsOf = ({ name }: Place): Text => ({ "app.kubernetes.io/name": name });

/** The pods carry it, so that a step can tell those of a change from those that it replaces. */
export function revisionOf(...parts: readonly string[]): Text {
  return { [REVISION_LABEL]: createHash("sha256").update(parts.join("\0")).digest("hex").slice(0, 12) };
}

export function workload(
  kind: "Deployment" | "DaemonSet",
  place: Place,
  pod: object,
  { config = "", ...spec }: { readonly config?: string; readonly [field: string]: unknown } = {},
): Manifest {
  const labels = labelsOf(place);
  const metadata = { labels: { ...labels, ...revisionOf(config, JSON.stringify(pod)) } };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { ...place, labels },
    spec: { ...spec, selector: { matchLabels: labels }, template: { metadata, spec: pod } },
  };
}

/** A service account, and its rights in the whole cluster. */
export function account(place: Place, rules: readonly object[]): Manifest[] {
  const name = `slipway:${place.name}`;
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: place },
    clusterRole(name, rules),
    binding(name, name, { kind: "ServiceAccount", ...place }),
  ];
}

export const namespaceOf = ({ namespace: name }: Place, level: "baseline" | "privileged"): Manifest => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels: { "pod-security.kubernetes.io/enforce": level } },
});

/** Whatever the workers are reserved for, such a pod can always run on a control plane. */
export function controlPlaneTolerations(cluster: Cluster): object[] {
  const keys = withRole(cluster, "control-plane").flatMap((host) => taintsOf(host).map(({ key }) => key));
  return [...new Set(["CriticalAddonsOnly", ...keys])].map((key) => ({ key, operator: "Exists" }));
}

export const ON_WORKERS = { nodeSelector: { "node-role.kubernetes.io/worker": "" } };

export const UNPRIVILEGED = {
  runAsNonRoot: true,
  runAsUser: 65532,
  runAsGroup: 65532,
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  seccompProfile: { type: "RuntimeDefault" },
  capabilities: { drop: ["ALL"] },
};

export const WORKLOAD_KINDS = ["deployments.apps", "daemonsets.apps"];

export const templateOf = ({ spec }: Manifest): Template | undefined =>
  (spec as { readonly template?: Template } | undefined)?.template;

export const containersOf = (object: Manifest): readonly Container[] => templateOf(object)?.spec?.containers ?? [];

/** Whether its pods run an image whose name ends in this path, from any registry. */
export const runs = (object: Manifest, path: string): boolean =>
  containersOf(object).some(({ image = "" }) => `/${image.replace(/(:[^/]*|@.*)$/, "")}`.endsWith(`/${path}`));

export interface Workload extends Place {
  readonly kind: string;
  readonly revision: string;
}

/** Those among the objects or patches whose pods have a revision. */
export function workloadsIn(objects: readonly Manifest[]): Workload[] {
  return objects.flatMap((object) => {
    const [{ name, namespace = "" }, revision] = [
      object.metadata,
      templateOf(object)?.metadata?.labels?.[REVISION_LABEL],
    ];
    return revision === undefined ? [] : { kind: object.kind, name, namespace, revision };
  });
}

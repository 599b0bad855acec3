import { groupOf, type KubeObject } from "./object";

export const CRD = "CustomResourceDefinition";

const CLUSTER_KINDS = new RegExp(
  `^(${[
    ...[
      "Namespace",
      "Node",
      "PersistentVolume",
      CRD,
      "APIService",
      "Cluster.*",
      "(Storage|Priority|Runtime|Ingress|Device|VolumeAttributes|VolumeSnapshot|Gateway)Class",
    ],
    ...[
      "(Mutating|Validating)(WebhookConfiguration|AdmissionPolicy(Binding)?)",
      "CSI(Driver|Node)",
      "FlowSchema",
      "PriorityLevelConfiguration",
      "SecurityContextConstraints",
    ],
  ].join("|")})$`,
);

/** The definition of an object's kind, if it is among these. */
export function definitionOf(object: KubeObject, among: readonly KubeObject[]): KubeObject | undefined {
  return among.find(
    ({ kind, spec }) =>
      kind === CRD &&
      spec?.group === groupOf(object) &&
      (spec.names as { kind?: string } | undefined)?.kind === object.kind,
  );
}

/** It asks no cluster, since a resource's name must be known before there is one. */
export function inNamespace(object: KubeObject, namespace: string, all: readonly KubeObject[]): KubeObject {
  const definition = definitionOf(object, all);
  const isGlobal = definition ? definition.spec?.scope === "Cluster" : CLUSTER_KINDS.test(object.kind);
  return {
    ...object,
    metadata: { ...object.metadata, namespace: isGlobal ? undefined : object.metadata.namespace || namespace },
  };
}

/** Deleting one of these would take data with it. */
export const holdsData = ({ kind, metadata }: KubeObject): boolean =>
  ["Namespace", "PersistentVolume", "PersistentVolumeClaim", CRD].includes(kind) ||
  metadata.annotations?.["helm.sh/resource-policy"] === "keep";

export const isWorkload = ({ apiVersion, kind }: KubeObject): boolean =>
  /^(apps\/v1 (Deployment|StatefulSet|DaemonSet)|batch\/v1 Job|v1 Pod)$/.test(`${apiVersion} ${kind}`);

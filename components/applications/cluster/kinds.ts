import { groupOf, type KubeObject } from "./object";

export const CRD = "CustomResourceDefinition";

/** The kinds that have no namespace, by API group. A name does not tell: CloudNativePG's `Cluster` has one. */
const CLUSTER_SCOPED: Readonly<Record<string, readonly string[]>> = {
  core: ["Namespace", "Node", "PersistentVolume"],
  "admissionregistration.k8s.io": ["Mutating", "Validating"].flatMap((phase) =>
    ["WebhookConfiguration", "AdmissionPolicy", "AdmissionPolicyBinding"].map((kind) => phase + kind),
  ),
  "apiextensions.k8s.io": [CRD],
  "apiregistration.k8s.io": ["APIService"],
  "certificates.k8s.io": ["CertificateSigningRequest", "ClusterTrustBundle"],
  "flowcontrol.apiserver.k8s.io": ["FlowSchema", "PriorityLevelConfiguration"],
  "internal.apiserver.k8s.io": ["StorageVersion"],
  "networking.k8s.io": ["IngressClass", "IPAddress", "ServiceCIDR"],
  "node.k8s.io": ["RuntimeClass"],
  "rbac.authorization.k8s.io": ["ClusterRole", "ClusterRoleBinding"],
  "resource.k8s.io": ["DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"],
  "scheduling.k8s.io": ["PriorityClass"],
  "storage.k8s.io": ["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"],
  "storagemigration.k8s.io": ["StorageVersionMigration"],
  // These are not built in, but a cluster often has their definitions from elsewhere than a module.
  "cert-manager.io": ["ClusterIssuer"],
  "external-secrets.io": ["ClusterExternalSecret", "ClusterSecretStore"],
  "gateway.networking.k8s.io": ["GatewayClass"],
  "kyverno.io": ["ClusterCleanupPolicy", "ClusterPolicy"],
  "nvidia.com": ["ClusterPolicy"],
  "postgresql.cnpg.io": ["ClusterImageCatalog"],
  "quota.openshift.io": ["ClusterResourceQuota"],
  "security.openshift.io": ["SecurityContextConstraints"],
  "snapshot.storage.k8s.io": ["VolumeSnapshotClass", "VolumeSnapshotContent"],
};

/** The definition of an object's kind, if it is among these. */
export function definitionOf(object: KubeObject, among: readonly KubeObject[]): KubeObject | undefined {
  return among.find(
    ({ kind, spec }) =>
      kind === CRD &&
      spec?.group === groupOf(object) &&
      (spec.names as { kind?: string } | undefined)?.kind === object.kind,
  );
}

/** Only a group with a dot in its name can have custom kinds, whose scope is a guess until a module defines them. */
const mayChangeScope = (object: KubeObject): boolean => groupOf(object).includes(".");

/** It asks no cluster, since a resource's name must be known before there is one. */
export function inNamespace(object: KubeObject, fallback: string, all: readonly KubeObject[]): KubeObject {
  const { kind, metadata } = object;
  const definition = definitionOf(object, all);
  const isGlobal = definition ? definition.spec?.scope === "Cluster" : CLUSTER_SCOPED[groupOf(object)]?.includes(kind);
  const namespace = metadata.namespace || fallback;
  return {
    ...object,
    metadata: { ...metadata, namespace: isGlobal ? undefined : namespace },
    ...(mayChangeScope(object) && { otherPlace: isGlobal ? `${namespace}/${metadata.name}` : metadata.name }),
  };
}

/** Deleting one of these would take data with it. */
export const holdsData = ({ kind, metadata }: KubeObject): boolean =>
  ["Namespace", "PersistentVolume", "PersistentVolumeClaim", CRD].includes(kind) ||
  metadata.annotations?.["helm.sh/resource-policy"] === "keep";

export const isWorkload = ({ apiVersion, kind }: KubeObject): boolean =>
  /^(apps\/v1 (Deployment|StatefulSet|DaemonSet)|batch\/v1 Job|v1 Pod)$/.test(`${apiVersion} ${kind}`);

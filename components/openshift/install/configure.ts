/** What Slipway sets up in a running cluster: logins, the routers' certificate and the registry's storage. */
import type { OpenShiftCluster } from "../../../core/config";
import type { Oidc, OpenShift, RegistryStorage } from "../../../core/config/openshift-settings";
import type { Payload, StepSpec } from "../../../core/steps/spec";

/** The script knows Slipway's own objects by the start of their names. */
const [HTPASSWD, OIDC, ADMINS] = ["slipway-htpasswd", "slipway-oidc", "slipway-admins"];
const [INGRESS, REGISTRY] = ["slipway-ingress", "slipway-registry"];
const RBAC = "rbac.authorization.k8s.io";

function secret(namespace: string, name: string, texts: Record<string, string | undefined>, type = "Opaque"): object {
  const data = Object.entries(texts).map(([key, text = ""]) => [key, Buffer.from(text).toString("base64")] as const);
  return { apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, type, data: Object.fromEntries(data) };
}

/** By "NAMESPACE KIND/NAME". One that is not set here is deleted. */
function objectsOf({ identity: { htpasswd, oidc, admins }, ingress }: OpenShift): Record<string, object | undefined> {
  const [config, routers] = ["openshift-config", "openshift-ingress"];
  const ca = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: OIDC, namespace: config } };
  const binding = {
    ...{ apiVersion: `${RBAC}/v1`, kind: "ClusterRoleBinding", metadata: { name: ADMINS } },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "cluster-admin" },
    subjects: admins.map((name) => ({ apiGroup: RBAC, kind: "User", name })),
  };
  return {
    [`${config} secret/${HTPASSWD}`]: htpasswd ? secret(config, HTPASSWD, { htpasswd }) : undefined,
    [`${config} secret/${OIDC}`]: oidc && secret(config, OIDC, { clientSecret: oidc.clientSecret }),
    [`${config} configmap/${OIDC}`]: oidc?.ca ? { ...ca, data: { "ca.crt": oidc.ca } } : undefined,
    [`${config} clusterrolebinding/${ADMINS}`]: admins.length > 0 ? binding : undefined,
    [`${routers} secret/${INGRESS}`]:
      ingress && secret(routers, INGRESS, { "tls.crt": ingress.cert, "tls.key": ingress.key }, "kubernetes.io/tls"),
  };
}

function openId({ name, issuer, clientId, ca, usernameClaim, groupsClaim }: Oidc): object {
  const claims = { preferredUsername: [usernameClaim], name: ["name"], email: ["email"] };
  const openID = {
    ...{ issuer, clientID: clientId, clientSecret: { name: OIDC }, extraScopes: ["email", "profile"] },
    claims: { ...claims, ...(groupsClaim && { groups: [groupsClaim] }) },
    ...(ca && { ca: { name: OIDC } }),
  };
  return { name, type: "OpenID", mappingMethod: "claim", openID };
}

function providersOf({ identity: { htpasswd, oidc } }: OpenShift): object[] {
  const file = {
    name: "htpasswd",
    type: "HTPasswd",
    mappingMethod: "claim",
    htpasswd: { fileData: { name: HTPASSWD } },
  };
  return [...(htpasswd ? [file] : []), ...(oidc ? [openId(oidc)] : [])];
}

/** These hold the images, so Slipway never deletes them. */
function volumesOf({ nfs, storageClass = "", emptyDir, sizeGiB }: RegistryStorage): object[] {
  if (emptyDir) return [];
  const [metadata, size] = [{ name: REGISTRY, namespace: "openshift-image-registry" }, { storage: `${sizeGiB}Gi` }];
  const shared = { storageClassName: storageClass, accessModes: [nfs ? "ReadWriteMany" : "ReadWriteOnce"] };
  const claim = { ...shared, resources: { requests: size }, ...(nfs && { volumeName: REGISTRY }) };
  const volume = { ...shared, nfs, capacity: size, persistentVolumeReclaimPolicy: "Retain" };
  return [
    ...(nfs ? [{ apiVersion: "v1", kind: "PersistentVolume", metadata: { name: REGISTRY }, spec: volume }] : []),
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec: claim },
  ];
}

/** The operator refuses storage that only one pod can use, unless no second pod can ever run. */
const registrySpec = ({ nfs, emptyDir }: RegistryStorage): object => ({
  managementState: "Managed",
  storage: emptyDir ? { emptyDir: {} } : { pvc: { claim: REGISTRY } },
  ...(!nfs && { replicas: 1, rolloutStrategy: "Recreate" }),
});

export const isConfigured = ({ openshift }: OpenShiftCluster): boolean =>
  openshift.imageRegistry !== undefined || Object.values(objectsOf(openshift)).some(Boolean);

export function configureStep(cluster: OpenShiftCluster): StepSpec {
  const { openshift } = cluster;
  const { imageRegistry, ingress } = openshift;
  return {
    name: "configure",
    settings: {
      wanted: String(isConfigured(cluster)),
      providers: JSON.stringify(providersOf(openshift)),
      certificate: ingress && INGRESS,
      registry: imageRegistry && JSON.stringify(registrySpec(imageRegistry)),
      "storage-class": imageRegistry?.storageClass,
      unwanted: Object.entries(objectsOf(openshift)).flatMap(([place, object]) => (object ? [] : place)),
    },
  };
}

export function configureSecrets({ openshift }: OpenShiftCluster): Payload {
  const volumes = openshift.imageRegistry ? volumesOf(openshift.imageRegistry) : [];
  const objects = [...Object.values(objectsOf(openshift)).filter(Boolean), ...volumes];
  return { settings: { object: objects.map((object) => JSON.stringify(object)) } };
}

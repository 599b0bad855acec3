import { hashSync } from "bcryptjs";
import type { InternalRegistry, KeyPair } from "../../../core/config";
import type { KubeObject } from "../cluster/object";
import { toYaml } from "../../../core/steps/objects";
import { sha256 } from "../../../core/steps/spec";

const PORT = 5000;
const [CONFIG, DATA] = ["/etc/slipway", "/var/lib/registry"];
const labels = { "app.kubernetes.io/name": "slipway-registry" };

/** Its pods mount paths of their nodes. */
export const namespaceOf = (name: string): KubeObject => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels: { "pod-security.kubernetes.io/enforce": "privileged" } },
});

export function secretFiles({ user, password }: InternalRegistry, { cert, key }: KeyPair): Record<string, string> {
  const config = {
    version: "0.1",
    log: { level: "warn" },
    storage: { filesystem: { rootdirectory: DATA }, delete: { enabled: true } },
    http: { addr: `:${PORT}`, tls: { certificate: `${CONFIG}/tls.crt`, key: `${CONFIG}/tls.key` } },
    auth: { htpasswd: { realm: "slipway", path: `${CONFIG}/htpasswd` } },
  };
  // A random salt would be a change in every run.
  const htpasswd = `${user}:${hashSync(password, `$2a$10$${sha256("salt", key).slice(0, 21)}e`)}\n`;
  const files = { "config.yml": toYaml(config), "tls.crt": cert, "tls.key": key, htpasswd };
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text).toString("base64")]));
}

/** @param secret What `secretFiles` gives, and a digest of that, each as a value or an output. */
export function registryObjects(
  registry: InternalRegistry,
  node: string | undefined,
  secret: { data: unknown; digest: unknown },
): KubeObject[] {
  const { namespace, image, nodePort, persistence } = registry;
  const metadata = { name: "registry", namespace, labels };
  const claim = (storageClassName: string, storage: string): KubeObject => ({
    ...{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata },
    spec: { storageClassName, accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
  });
  const volume =
    "hostPath" in persistence
      ? { hostPath: { path: persistence.hostPath, type: "DirectoryOrCreate" } }
      : {
          persistentVolumeClaim: {
            claimName: "existingClaim" in persistence ? persistence.existingClaim : metadata.name,
          },
        };
  const onNode = { matchFields: [{ key: "metadata.name", operator: "In", values: [node] }] };
  const pod = {
    automountServiceAccountToken: false,
    // A Service of this name would add variables that the registry takes for settings.
    enableServiceLinks: false,
    ...("hostPath" in persistence && {
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [onNode] } } },
    }),
    tolerations: [{ key: "node-role.kubernetes.io/control-plane", operator: "Exists" }],
    containers: [
      {
        ...{
          name: "registry",
          image,
          imagePullPolicy: "IfNotPresent",
          command: ["registry", "serve", `${CONFIG}/config.yml`],
        },
        env: [{ name: "OTEL_TRACES_EXPORTER", value: "none" }],
        readinessProbe: { httpGet: { scheme: "HTTPS", path: "/", port: PORT }, periodSeconds: 2 },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ["ALL"] },
        },
        volumeMounts: [
          { name: "config", mountPath: CONFIG, readOnly: true },
          { name: "data", mountPath: DATA },
        ],
      },
    ],
    volumes: [
      { name: "config", secret: { secretName: metadata.name } },
      { name: "data", ...volume },
    ],
  };
  const template = { metadata: { labels, annotations: { "slipway/config": secret.digest } }, spec: pod };
  return [
    { apiVersion: "v1", kind: "Secret", metadata, data: secret.data as KubeObject["data"] },
    ...("storageClass" in persistence ? [claim(persistence.storageClass, persistence.size)] : []),
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { type: "NodePort", selector: labels, ports: [{ port: PORT, nodePort }] },
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { strategy: { type: "Recreate" }, selector: { matchLabels: labels }, template },
    },
  ];
}

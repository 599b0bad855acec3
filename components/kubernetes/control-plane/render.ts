import type { Host, Text } from "../../../core/config";
import { apiServerPort } from "../../../core/config/endpoint";
import { fixedSettings, issuersOf, type Plan, type ImmutableSettings } from "../../../core/plan";
import { controlPlanePrograms, downloadSettings, programArtifact } from "../../../core/supply/artifacts";
import { toYaml } from "../../../core/steps/objects";
import type { HostFile, StepSpec } from "../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../core/steps/systemd";
import { AUDIT_POLICY, controlPlaneFlags } from "./flags";
import { kubeadmFiles } from "./kubeadm";

/** Who did what, but never a body, which may hold a Secret. The cluster's own heartbeats would drown the rest. */
const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
    { level: "None", verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
    { level: "None", verbs: ["get", "list", "watch"], users: ["system:apiserver"] },
    { level: "Metadata" },
  ],
};

function units(programs: Readonly<Record<string, readonly string[]>>): HostFile[] {
  return Object.entries(programs).map(([name, flags]) =>
    serviceFile({ name, description: name, mode: "600", command: [`/usr/local/bin/${name}`, ...flags] }),
  );
}

const holdsUsualLease = (flags: Text): boolean =>
  flags["leader-elect"] === "true" && !Object.keys(flags).some((name) => name.startsWith("leader-elect-resource-name"));

/** With this gate, which is on from 1.36, an API server opens etcd before it has read its admission plugins' files. */
const PEER_PROXY = "UnknownVersionInteroperabilityProxy";

function dryStartFlags(flags: readonly string[]): string[] {
  const needsPeerProxy = flags.some((flag) => flag.startsWith("--peer-") || flag.includes(PEER_PROXY));
  return [...flags, ...(needsPeerProxy ? [] : [`--feature-gates=${PEER_PROXY}=false`])];
}

export function controlPlaneStep({ cluster, versions, record }: Plan, host: Host): StepSpec {
  const { method, apiServer } = cluster.kubernetes;
  const immutable: ImmutableSettings = {
    settings: fixedSettings(cluster),
    versions,
    generation: cluster.pki.generation,
  };
  const programs = controlPlanePrograms(cluster).map((program) => programArtifact(cluster, program));
  const flags = controlPlaneFlags(cluster, host);
  const earlierIssuers = issuersOf(cluster, record)
    .slice(1)
    .map((issuer) => `--service-account-issuer=${issuer}`);
  const commandLines = Object.fromEntries(
    Object.entries(flags).map(([name, own]) => [
      name,
      [...flagsOf(own), ...(name === "kube-apiserver" ? earlierIssuers : [])],
    ]),
  );
  return {
    name: "control-plane",
    staticPods: method === "kubeadm" ? commandLines : undefined,
    settings: {
      method,
      version: versions.kubernetes,
      "leader-elect": holdsUsualLease(flags["kube-controller-manager"]) ? "yes" : undefined,
      port: String(apiServerPort(cluster)),
      "audit-log": apiServer.audit.path,
      "dry-start-flag": dryStartFlags([...flagsOf(flags["kube-apiserver"]), ...earlierIssuers]),
      immutable: JSON.stringify(immutable),
      ...downloadSettings(cluster, programs),
    },
    files: [
      { path: AUDIT_POLICY, content: toYaml(auditPolicy) },
      ...(method === "binary" ? units(commandLines) : kubeadmFiles(cluster, host, earlierIssuers)),
    ],
  };
}

export function encryptionConfig(secret: string): string {
  const providers = [{ secretbox: { keys: [{ name: "key1", secret }] } }, { identity: {} }];
  return toYaml({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [{ resources: ["secrets"], providers }],
  });
}

import type { Flags, Host } from "../../../core/config";
import { apiServerPort } from "../../../core/config/endpoint";
import { fixedSettings, issuersOf, type Plan, type ImmutableSettings } from "../../../core/plan";
import { filesReadBy } from "../../../core/config/program-files";
import {
  CONTROL_PLANE_PROGRAMS,
  controlPlanePrograms,
  downloadSettings,
  programArtifact,
} from "../../../core/supply/artifacts";
import { toYaml } from "../../../core/steps/objects";
import type { StepSpec } from "../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../core/steps/systemd";
import { AUTHENTICATION, apiServerFiles } from "./api-server-files";
import { controlPlaneFlags } from "./flags";
import { kubeadmFiles } from "./kubeadm";

const holdsUsualLease = (flags: Flags): boolean =>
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
  const own = controlPlaneFlags(cluster, host);
  const flags = {
    ...own,
    "kube-apiserver": { ...own["kube-apiserver"], "service-account-issuer": issuersOf(cluster, record) },
  };
  const commandLines = Object.fromEntries(CONTROL_PLANE_PROGRAMS.map((name) => [name, flagsOf(flags[name])]));
  const units = CONTROL_PLANE_PROGRAMS.map((name) => {
    const command = [`/usr/local/bin/${name}`, ...flagsOf(flags[name])];
    return serviceFile({ name, description: name, mode: "600", command, reads: filesReadBy(cluster, host, name) });
  });
  return {
    name: "control-plane",
    staticPods: method === "kubeadm" ? commandLines : undefined,
    settings: {
      method,
      version: versions.kubernetes,
      "leader-elect": holdsUsualLease(flags["kube-controller-manager"]) ? "yes" : undefined,
      port: String(apiServerPort(cluster)),
      "audit-log": apiServer.audit.path,
      "dry-start-flag": dryStartFlags(flagsOf(flags["kube-apiserver"])),
      ...(apiServer.oidc && {
        issuer: apiServer.oidc.issuer,
        "issuer-ca": apiServer.oidc.ca,
        reloaded: AUTHENTICATION,
      }),
      immutable: JSON.stringify(immutable),
      ...downloadSettings(cluster, programs),
    },
    files: [...apiServerFiles(cluster).files, ...(method === "binary" ? units : kubeadmFiles(cluster, host, flags))],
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

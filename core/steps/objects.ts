import { stringify } from "yaml";
import type { HostFile } from "./spec";

/** Kubernetes reads YAML 1.1, in which an unquoted `no` or `1_000` is not text. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 });
}

export function objectsFile(name: string, objects: readonly object[]): HostFile {
  return { path: `/etc/kubernetes/slipway/${name}.yaml`, content: objects.map(toYaml).join("---\n") };
}

const RBAC = "rbac.authorization.k8s.io";

export interface Subject {
  readonly kind: "User" | "Group" | "ServiceAccount";
  readonly name: string;
  readonly namespace?: string;
}

export function clusterRole(name: string, rules: readonly object[]): object {
  return { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name }, rules };
}

export function binding(name: string, role: string, subject: Subject): object {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: [subject.kind === "ServiceAccount" ? subject : { apiGroup: RBAC, ...subject }],
  };
}

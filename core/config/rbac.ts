import type { Manifest } from "./manifest";

const RBAC = "rbac.authorization.k8s.io";

export interface Subject {
  readonly kind: "User" | "Group" | "ServiceAccount";
  readonly name: string;
  readonly namespace?: string;
}

export const READ = ["get", "list", "watch"];

export const rule = (group: string, resources: readonly string[], verbs: readonly string[]): object => ({
  apiGroups: [group],
  resources,
  verbs,
});

export function clusterRole(name: string, rules: readonly object[]): Manifest {
  return { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name }, rules };
}

export function binding(name: string, role: string, ...subjects: Subject[]): Manifest {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: subjects.map((subject) => (subject.kind === "ServiceAccount" ? subject : { apiGroup: RBAC, ...subject })),
  };
}

export function role(name: string, namespace: string, rules: readonly object[]): Manifest {
  return { ...clusterRole(name, rules), kind: "Role", metadata: { name, namespace } };
}

/** Binds a Role of the service account's own namespace. */
export function roleBinding(name: string, role: string, account: Required<Omit<Subject, "kind">>): Manifest {
  return {
    ...binding(name, role, { kind: "ServiceAccount", ...account }),
    kind: "RoleBinding",
    metadata: { name, namespace: account.namespace },
    roleRef: { apiGroup: RBAC, kind: "Role", name: role },
  };
}

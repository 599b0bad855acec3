/** The API server's files for audit, admission and people's logins. */
import { gte } from "semver";
import type { Cluster, OidcIssuer, Text } from "../../../core/config";
import { toYaml } from "../../../core/steps/objects";
import type { HostFile } from "../../../core/steps/spec";

/** kubeadm mounts this folder. A pod with only the file mounted would not see it being replaced. */
export const AUTHENTICATION = "/etc/kubernetes/pki/authentication.yaml";

/** Who did what, but never a body, which may hold a Secret. The cluster's own heartbeats would drown the rest. */
const AUDIT_RULES = {
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
    { level: "None", verbs: ["get", "update"], resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
    { level: "None", verbs: ["get", "list", "watch"], users: ["system:apiserver"] },
    { level: "Metadata" },
  ],
};

function admission({ kubernetes, registry }: Cluster): object | undefined {
  const { podSecurity, plugins: own } = kubernetes.apiServer.admissionConfig;
  const { exemptNamespaces = [], enforce, warn = enforce, audit = enforce } = podSecurity ?? {};
  // The cluster's own pods need the nodes' network or disks.
  const namespaces = new Set([
    "kube-system",
    ...(registry?.type === "internal" ? [registry.namespace] : []),
    ...exemptNamespaces,
  ]);
  const PodSecurity = {
    apiVersion: "pod-security.admission.config.k8s.io/v1",
    kind: "PodSecurityConfiguration",
    defaults: { enforce, warn, audit },
    exemptions: { namespaces: [...namespaces] },
  };
  const plugins = Object.entries({ ...(podSecurity && { PodSecurity }), ...own }).map(([name, configuration]) => ({
    name,
    configuration,
  }));
  return plugins.length > 0
    ? { apiVersion: "apiserver.config.k8s.io/v1", kind: "AdmissionConfiguration", plugins }
    : undefined;
}

/** With no prefix, an issuer could otherwise name someone after one of the cluster's own users or groups. */
const RESERVED = "^(system|slipway):|^kube-apiserver";

function authentication(version: string, oidc: OidcIssuer): object {
  const message = "the name is one of the cluster's own";
  const jwt = {
    issuer: {
      url: oidc.issuer,
      audiences: oidc.clientId,
      audienceMatchPolicy: "MatchAny",
      certificateAuthority: oidc.ca,
    },
    claimValidationRules: Object.entries(oidc.requiredClaims).map(([claim, requiredValue]) => ({
      claim,
      requiredValue,
    })),
    claimMappings: {
      username: { claim: oidc.usernameClaim, prefix: oidc.usernamePrefix },
      groups: { claim: oidc.groupsClaim, prefix: oidc.groupsPrefix },
    },
    userValidationRules: [
      { expression: `!user.username.matches('${RESERVED}')`, message },
      { expression: `user.groups.all(group, !group.matches('${RESERVED}'))`, message },
    ],
  };
  const apiVersion = `apiserver.config.k8s.io/${gte(version, "1.34.0-0") ? "v1" : "v1beta1"}`;
  return { apiVersion, kind: "AuthenticationConfiguration", jwt: [jwt] };
}

/** Gives the files, and the flags that name them. */
export function apiServerFiles(cluster: Cluster): { files: HostFile[]; flags: Text } {
  const {
    version,
    apiServer: { audit, oidc },
  } = cluster.kubernetes;
  const table: [flag: string, path: string, content?: object][] = [
    [
      "audit-policy-file",
      "/etc/kubernetes/audit-policy.yaml",
      { apiVersion: "audit.k8s.io/v1", kind: "Policy", ...(audit.policy ?? AUDIT_RULES) },
    ],
    ["admission-control-config-file", "/etc/kubernetes/slipway-admission.yaml", admission(cluster)],
    ["authentication-config", AUTHENTICATION, oidc && authentication(version, oidc)],
  ];
  const wanted = table.filter(([, , content]) => content !== undefined);
  return {
    files: wanted.map(([, path, content]) => ({ path, content: toYaml(content) })),
    flags: Object.fromEntries(wanted.map(([flag, path]) => [flag, path])),
  };
}

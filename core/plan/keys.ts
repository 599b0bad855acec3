/** Keys are resources, so Pulumi makes new ones for a component that gets another name or parent. */
import { withRole, type AuthorityName, type Cluster, type Problem } from "../config";
import { factsOf, type Inspections } from "./facts";
import type { SiteRecord } from "./record";

/** In PEM. A key that a preview has yet to make is `undefined`. */
export interface ClusterKeys {
  readonly generation: number;
  /** The private keys of the CAs that Slipway makes. The user's own are among the fixed settings. */
  readonly authorities: Readonly<Partial<Record<AuthorityName, string | undefined>>>;
  /** The public half. The outputs of an earlier release lack it. */
  readonly serviceAccountKey?: string;
}

const putBack = (component: string): string =>
  `Give ${component} its old name and parent again, or an alias to them. If the state has lost the key, use slipway adopt in an empty stack`;

export function identityProblems(clusterId: string, record: SiteRecord | undefined): Problem[] {
  if (record === undefined || record.clusterId === clusterId) return [];
  const what = `it would have a new key, and so no longer be the stack's cluster ${record.clusterId}`;
  const fix = `${putBack("ClusterIdentity")}. After a destroy that failed, run pulumi destroy again`;
  return [{ where: "ClusterIdentity", what, fix }];
}

const bodyOf = (pem = ""): string => pem.replace(/-----[^-]+-----|\s/g, "");

/**
 * A rotation brings new CAs under a new generation, and keeps the service accounts' key.
 * @param last As the last successful run left them. Control planes are asked only if that cannot tell, since a file
 *   that was changed on a host is to be repaired.
 */
export function keyProblems(
  { cluster, inspections }: { readonly cluster: Cluster; readonly inspections: Inspections },
  wanted: ClusterKeys,
  last?: ClusterKeys,
): Problem[] {
  const inUse = last?.serviceAccountKey
    ? [last.serviceAccountKey]
    : withRole(cluster, "control-plane").flatMap(({ name }) => factsOf(inspections, name)?.serviceAccountKey ?? []);
  const isKept = inUse.length === 0 || inUse.some((key) => bodyOf(key) === bodyOf(wanted.serviceAccountKey));
  const authorities = Object.entries(wanted.authorities).flatMap(([name, key]) =>
    last?.generation === wanted.generation && key !== last.authorities[name as AuthorityName] ? `pki.${name}` : [],
  );
  const changed = [...authorities, ...(isKept ? [] : ["the service accounts"])];
  if (changed.length === 0) return [];
  const what = `it would give the running cluster new keys for ${changed.join(", ")}, which nothing in it trusts`;
  const fix = `${putBack("PkiAuthority")}. Keep slipway:pki.serviceAccountKey as it was. To rotate the CAs, raise slipway:pki.generation`;
  return [{ where: "PkiAuthority", what, fix }];
}

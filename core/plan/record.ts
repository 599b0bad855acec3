import { X509Certificate } from "node:crypto";
import { AUTHORITY_NAMES, refuse, type Cluster, type Role } from "../config";
import { nodeMaskSize } from "../config/rules";
import type { Versions } from "../config/versions";

export interface HostKeys {
  readonly hostKey: string;
  readonly jumpKey?: string;
}

export const RECORD_FORMAT = 1;

/** What a cluster is committed to once an API server has started. Control planes keep a copy, for runs that fail. */
export interface ImmutableSettings {
  /** By stack key. */
  readonly settings: Readonly<Record<string, string>>;
  readonly versions: Versions;
  /** Of the CAs. */
  readonly generation: number;
}

export interface RecordedVm {
  readonly vmId: number;
  readonly node: string;
  /** The VM's instance ID, which tells it from another that was made for the same host. */
  readonly birth: string;
}

export interface RecordedNode extends HostKeys {
  readonly address: string;
  readonly roles: readonly Role[];
  readonly dataDir?: string;
  readonly vm?: RecordedVm;
  /** Of an OpenShift node: tells its machine from another that had its name. */
  readonly machine?: string;
}

export type Platform = "kubernetes" | "openshift" | "externalCluster";

/** The stack's `record` output: what the last successful run left. */
export interface SiteRecord extends Pick<ImmutableSettings, "settings"> {
  readonly format: number;
  /** Not set for Kubernetes. */
  readonly platform?: Platform;
  readonly clusterId: string;
  /** etcd has been bootstrapped. */
  readonly founded: boolean;
  readonly nodes: Readonly<Record<string, RecordedNode>>;
  /** By stack key: the settings that a VM takes only when it is made. */
  readonly birthSettings?: Readonly<Record<string, string>>;
  /** By host name: the VMs of removed hosts, which wait for their Proxmox node to come back before they can be deleted. */
  readonly offlineVms?: Readonly<Record<string, { readonly address: string; readonly vm: RecordedVm }>>;
  readonly applications?: {
    readonly registryNode?: string;
    /** The modules that were installed, and the services that answered then. */
    readonly modules?: readonly string[];
    readonly services?: readonly string[];
  };
}

export interface ClusterRecord extends SiteRecord, ImmutableSettings {
  /** The issuers of service accounts' tokens that the cluster has had. A record without it has had the default. */
  readonly issuers?: readonly string[];
}

/** The first signs new tokens. Running pods hold tokens of the others, so those stay accepted. */
export function issuersOf({ kubernetes }: Cluster, last?: ClusterRecord): string[] {
  const usual = `https://kubernetes.default.svc.${kubernetes.dns.domain}`;
  const earlier = last === undefined ? [] : (last.issuers ?? [usual]);
  return [...new Set([kubernetes.apiServer.extraArgs["service-account-issuer"] ?? usual, earlier].flat())];
}

export function readRecord<R extends SiteRecord = ClusterRecord>(
  output: unknown,
  platform: Platform = "kubernetes",
): R | undefined {
  const record = output as R | undefined;
  if (record !== undefined && record.format > RECORD_FORMAT) {
    refuse("the stack's record", `it has format ${record.format}, from a newer Slipway`, "Upgrade Slipway");
  }
  const was = record && (record.platform ?? "kubernetes");
  if (was !== undefined && was !== platform) {
    refuse(`slipway:${platform}`, `this stack was built with slipway:${was}`, "Put that back, or use a new stack");
  }
  return record;
}

export function fixedSettings(cluster: Cluster): Record<string, string> {
  const { kubernetes, machines, etcd } = cluster;
  return {
    "machines.provider": machines.provider,
    "kubernetes.method": kubernetes.method,
    "kubernetes.cni": kubernetes.cni,
    "kubernetes.podSubnet": kubernetes.podSubnet,
    "kubernetes.serviceSubnet": kubernetes.serviceSubnet,
    "kubernetes.dns.domain": kubernetes.dns.domain,
    "kubernetes.controllerManager.extraArgs.node-cidr-mask-size": String(nodeMaskSize(cluster)),
    "kubernetes.apiServer.encryptionConfig": kubernetes.apiServer.encryptionConfig ? "set" : "not set",
    "etcd.external": etcd.external ? "set" : "not set",
    ...(kubernetes.cni === "flannel" && { "kubernetes.flannel.backend": kubernetes.flannel.backend }),
    ...authorities(cluster),
  };
}

function authorities({ pki }: Cluster): Record<string, string> {
  const entries = AUTHORITY_NAMES.map((name) => {
    const given = pki[name];
    return [`pki.${name}`, given ? `the CA ${new X509Certificate(given.cert).fingerprint256}` : "not set"];
  });
  return Object.fromEntries(entries) as Record<string, string>;
}

export function recordOf(
  cluster: Cluster,
  clusterId: string,
  versions: Versions,
  keysOf: (name: string) => HostKeys & Pick<RecordedNode, "vm">,
): ClusterRecord {
  const nodes = cluster.hosts.map(
    ({ name, address, roles, dataDir }) => [name, { address, roles, dataDir, ...keysOf(name) }] as const,
  );
  return {
    format: RECORD_FORMAT,
    clusterId,
    founded: true,
    settings: fixedSettings(cluster),
    versions,
    generation: cluster.pki.generation,
    nodes: Object.fromEntries(nodes),
  };
}

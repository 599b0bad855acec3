import type { HostKeys, ImmutableSettings } from "./record";

/** The highest format of the files under `/var/lib/slipway` that this release reads. */
export const HOST_FORMAT = 1;

export interface OwnerFile {
  readonly format: number;
  readonly clusterId: string;
  readonly node: string;
}

/** What a step recorded when it last succeeded, and what of that no longer holds. */
export interface StepFacts {
  readonly revision: string;
  readonly digest: string;
  readonly secretRevision: string;
  readonly secretDigest: string;
  readonly drift: readonly string[];
}

/** A file that a step has put on the host, as it is now. */
export interface FileFacts {
  /** "-" if the file is missing. */
  readonly sum: string;
  /** What it was when its step last succeeded. */
  readonly recordedSum?: string;
  /** In seconds. */
  readonly modified: number;
  /** Only of some files that hold settings and no secret. */
  readonly text?: string;
}

export interface UnitFacts {
  /** The step that made it. */
  readonly step: string;
  /** In seconds. Not set unless it is running. */
  readonly started?: number;
}

export interface Socket {
  readonly protocol: "tcp" | "udp";
  readonly port: number;
  /** As the kernel names it: cut to 15 characters, and unknown for the kernel's own sockets. */
  readonly program?: string;
}

/** One line of etcd's own list of members. */
export interface Member {
  readonly address: string;
  /** Not set until it has started. */
  readonly name?: string;
  readonly learner: boolean;
  readonly healthy: boolean;
}

export interface ClusterNode {
  readonly name: string;
  readonly ready: boolean;
  readonly version: string;
  /** Whether Slipway made it. */
  readonly ours: boolean;
  readonly cordoned?: "by-slipway" | "by-others";
}

/** A Deployment or DaemonSet of an add-on, with the counts of its pods. */
export interface AddonWorkload {
  readonly addon: string;
  readonly namespace: string;
  readonly name: string;
  readonly ready: number;
  readonly wanted: number;
}

/** What runs on a host that kubeadm has set up, and that Slipway has yet to take over. */
export interface KubeadmFacts {
  /** In base64: the certificate of the cluster's CA, or of etcd's on a host that runs only that. */
  readonly authority: string;
  readonly serviceAccountKey?: string;
  readonly isControlPlane: boolean;
  /** Their versions. */
  readonly kubelet?: string;
  readonly etcd?: string;
  readonly nodes: readonly string[];
}

export interface BastionFacts {
  /** When the Ignition files were made, in milliseconds, and from which settings. */
  readonly ignition?: { readonly madeAt: number; readonly settings: Readonly<Record<string, string>> };
  /** The machines that have taken their Ignition file. */
  readonly installed: readonly string[];
  readonly isBootstrapped: boolean;
  readonly hasLiveMaster: boolean;
}

export interface Facts {
  readonly os: { readonly id: string; readonly version: string; readonly like: readonly string[] };
  readonly architecture: string;
  readonly systemd: boolean;
  readonly cgroupVersion: number;
  /** Kernel features and cgroup controllers that are neither present nor loadable. */
  readonly missingFeatures: readonly string[];
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly freeDiskMiB: number;
  /** How far the host's clock is ahead of this machine's, at the least. */
  readonly clockSkewSeconds: number;
  readonly machineId: string;
  readonly sockets: readonly Socket[];
  readonly addresses: readonly string[];
  readonly routes: readonly { readonly subnet: string; readonly device: string; readonly isOnLink: boolean }[];
  /** Whether the host knows a name server that a pod could reach. */
  readonly hasUpstreamResolver: boolean;
  /** The first of the host's lists of name servers that has none on loopback. */
  readonly resolvConf?: string;
  readonly inContainer: boolean;
  /** Directories that programs must run from, but that are mounted `noexec`. */
  readonly noexec: readonly string[];
  /** Those that the stack's own flags name, and that are not there. */
  readonly missingFiles: readonly string[];
  readonly leftovers: readonly string[];
  readonly foreignContainerd?: "docker" | "running";
  readonly kubeadm?: KubeadmFacts;
  /** Whether it has been taken over from kubeadm in a run that did not end. */
  readonly isTakingOver?: boolean;
  readonly ownerFile?: OwnerFile;
  /** The provider that made this machine, and would delete it. */
  readonly machineProvider?: string;
  readonly immutable?: ImmutableSettings;
  readonly steps: Readonly<Record<string, StepFacts>>;
  /** By path. */
  readonly files: Readonly<Record<string, FileFacts>>;
  /** The user's own, as the `host` step last applied them. */
  readonly settings: Readonly<Record<string, string>>;
  /** The services that the steps have made, by their full names. */
  readonly units: Readonly<Record<string, UnitFacts>>;
  /** The SHA-256 of each download, by its name in the host's cache. */
  readonly downloads: Readonly<Record<string, string>>;
  readonly etcdHasData: boolean;
  /** The `NAME=URL` list that this member was first started with. */
  readonly etcdInitialCluster?: string;
  /** Set if this host's member is healthy, which takes a quorum. */
  readonly etcdMembers?: readonly Member[];
  /** NOSPACE or CORRUPT. Under either, etcd takes no writes. */
  readonly etcdAlarm?: string;
  /** Whether `slipway restore` has left a snapshot here for a cluster that has no member any more. */
  readonly etcdSeed: boolean;
  /** The steps that have made something here. */
  readonly begunSteps: readonly string[];
  readonly installed: Readonly<Partial<Record<"kubernetes" | "containerd" | "etcd", string>>>;
  /** Set if this host's API server answers. */
  readonly nodes?: readonly ClusterNode[];
  readonly workloads: readonly AddonWorkload[];
  /** The add-ons whose rights the cluster holds, which after a restore may be more than it should have. */
  readonly addonsPresent: readonly string[];
  /** The controller manager or the scheduler, if it does not answer although the API server beside it does. */
  readonly silentPrograms: readonly string[];
  readonly hasNodeProxy: boolean;
  /** Whether any API server answers this host's kubelet. */
  readonly reachesApi: boolean;
  /** When each certificate ends, in milliseconds, by its file. */
  readonly certificates: Readonly<Record<string, number>>;
  readonly kubeletExpired: boolean;
  /** The public key, in base64, with which this control plane verifies service accounts' tokens. */
  readonly serviceAccountKey?: string;
  /** The last generation of CAs that a rotation began to bring in, and whether every host has certificates from it. */
  readonly rotation?: { readonly generation: number; readonly switched: boolean };
  /** When the newest scheduled snapshot or backup was taken here, in milliseconds. */
  readonly lastBackup?: number;
  /** Whether the kubelet holds both of its certificates. */
  readonly joined: boolean;
  /** Whether the etcd member and the API server that were set up here answer. */
  readonly healthy: boolean;
  readonly bastion: BastionFacts;
}

export type Inspection =
  /** Its provider has yet to make it. */
  | { readonly state: "absent" }
  /** `refused`: it answered, but Slipway could not or would not log in. That is never mistaken for a host being away. */
  | { readonly state: "unreachable"; readonly refused: boolean; readonly what: string; readonly fix: string }
  | ({ readonly state: "seen"; readonly facts: Facts } & HostKeys);

export type Inspections = ReadonlyMap<string, Inspection>;

export function factsOf(inspections: Inspections, name: string): Facts | undefined {
  const inspection = inspections.get(name);
  return inspection?.state === "seen" ? inspection.facts : undefined;
}

export function allFacts(inspections: Inspections): Facts[] {
  return [...inspections.keys()].flatMap((name) => factsOf(inspections, name) ?? []);
}

export function clusterNodes(inspections: Inspections): readonly ClusterNode[] | undefined {
  return allFacts(inspections).find((facts) => facts.nodes)?.nodes;
}

import { nthAddress } from "./addresses";
import type { AddonSettings } from "./addons/settings";
import type { Applications } from "./application-settings";

export const ROLES = ["control-plane", "etcd", "worker"] as const;
export const OPENSHIFT_ROLES = ["bastion", "bootstrap", "control-plane", "worker", "infra"] as const;
export const ALL_ROLES = [...new Set([...ROLES, ...OPENSHIFT_ROLES])];
export type Role = (typeof ALL_ROLES)[number];

export type Text = Readonly<Record<string, string>>;
/** A list stands for a flag that is given several times. */
export type Flags = Readonly<Record<string, string | readonly string[]>>;
export type Settings = Readonly<Record<string, unknown>>;

/** One SSH hop as the stack file gives it. What is missing comes from `~/.ssh/config` at login. */
export interface Hop {
  readonly address: string;
  readonly port?: number;
  readonly user?: string;
  readonly privateKey?: string;
  readonly privateKeyFile?: string;
  readonly passphrase?: string;
  readonly password?: string;
  readonly hostKey?: string;
}

export interface Login extends Hop {
  readonly sudoPassword?: string;
  /** The key that Slipway made for its VMs. Unlike the user's own, it is not lent to a jump host. */
  readonly madeKey?: string;
  readonly jump?: Hop;
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

export interface NetworkCard {
  readonly bridge: string;
  readonly vlanId?: number;
  readonly macAddress: string;
  readonly mtu?: number;
  /** With its prefix length. */
  readonly address?: string;
}

export interface Vm extends Pick<NetworkCard, "bridge" | "vlanId" | "macAddress"> {
  readonly vmId: number;
  readonly node?: string;
  readonly cores: number;
  readonly cpuType: string;
  readonly memoryGiB: number;
  readonly diskGiB: number;
  readonly datastore: string;
  /** Blank disks, beside the system's. */
  readonly disks: readonly { readonly sizeGiB: number; readonly datastore?: string }[];
  /** Network cards, beside the one that has the host's address. */
  readonly networks: readonly NetworkCard[];
  /** The names of resource mappings. */
  readonly pciDevices: readonly string[];
  readonly tags: readonly string[];
  /** These three are set only if the stack file sets them, since their defaults are only for new VMs. */
  readonly machine?: "i440fx" | "q35";
  readonly bios?: "seabios" | "ovmf";
  readonly guestAgent?: boolean;
  /** Starts blank and boots from the network, with no cloud-init, as OpenShift's machines do. */
  readonly networkBoot?: boolean;
}

export interface ProxmoxAccess {
  readonly endpoint: string;
  readonly apiToken: string;
  readonly insecure: boolean;
  readonly ca?: string;
}

export interface CloudImage {
  readonly url: string;
  readonly checksum: string;
  readonly algorithm: "sha256" | "sha512";
}

export interface Proxmox extends ProxmoxAccess {
  readonly provider: "proxmox";
  readonly nodes: readonly string[];
  readonly datastore: string;
  readonly imageDatastore: string;
  readonly bridge: string;
  readonly vlanId?: number;
  readonly poolId?: string;
  /** Public keys that new VMs take beside the one that Slipway logs in with. */
  readonly sshKeys: readonly string[];
  readonly image?: CloudImage;
  /** Its VM ID or its name. */
  readonly template?: string;
}

export interface GivenFile {
  readonly path: string;
  readonly text: string;
  readonly mode: string;
  /** Slipway's own programs, or other services. */
  readonly restart: readonly string[];
}

/** Its name on each family of systems that has it. */
export interface OsPackage {
  readonly apt?: string;
  readonly dnf?: string;
}

export interface HostSettings {
  readonly files: readonly GivenFile[];
  readonly packages: readonly OsPackage[];
  readonly sysctls: Text;
  readonly modules: readonly string[];
  readonly ntpServers: readonly string[];
}

export interface Host {
  readonly name: string;
  readonly address: string;
  readonly roles: readonly Role[];
  readonly labels: Text;
  readonly taints: readonly Taint[];
  readonly dataDir?: string;
  readonly ssh: Login;
  /** The stack's KubeletConfiguration with this host's own laid over it. */
  readonly kubeletConfig: Settings;
  readonly kubeletArgs: Flags;
  /** `slipway:host` with this host's own keys laid over it. */
  readonly settings: HostSettings;
  /** Set if it is a Proxmox VM that Slipway makes. */
  readonly vm?: Vm;
  /** These three are for OpenShift's machines. */
  readonly macAddress?: string;
  readonly installDisk?: string;
  readonly interface?: string;
}

export type VmHost = Host & { readonly vm: Vm };

export interface Endpoint {
  readonly virtualIp?: string;
  readonly address?: string;
  readonly hostname?: string;
  readonly port?: number;
}

export interface Audit {
  readonly path: string;
  readonly maxAge: number;
  readonly maxBackup: number;
  readonly maxSize: number;
  readonly policy?: Settings;
}

export interface AdmissionConfig {
  readonly podSecurity?: Partial<Record<"enforce" | "warn" | "audit", string>> & {
    readonly exemptNamespaces: readonly string[];
  };
  readonly plugins: Readonly<Record<string, Settings>>;
}

export interface OidcIssuer {
  readonly issuer: string;
  readonly clientId: readonly string[];
  readonly ca?: string;
  readonly usernameClaim: string;
  readonly usernamePrefix: string;
  readonly groupsClaim: string;
  readonly groupsPrefix: string;
  readonly requiredClaims: Text;
}

export interface Grant {
  /** A ClusterRole. */
  readonly role: string;
  /** Not set for the whole cluster. */
  readonly namespaces?: readonly string[];
}

export interface Runtime {
  readonly type: string;
  readonly binary?: string;
  readonly options: Settings;
  readonly nodeSelector: Text;
}

export interface Kubernetes {
  readonly version: string;
  readonly method: "binary" | "kubeadm";
  readonly podSubnet: string;
  readonly serviceSubnet: string;
  readonly nodePortRange: string;
  readonly cni: "flannel" | "calico" | "none";
  readonly flannel: { readonly version?: string; readonly backend: "vxlan" | "host-gw"; readonly mtu?: number };
  readonly calico: { readonly version?: string; readonly mtu?: number; readonly interface?: string };
  readonly endpoint: Endpoint;
  readonly apiServer: {
    readonly admissionPlugins: readonly string[];
    readonly eventTtl: string;
    readonly audit: Audit;
    readonly admissionConfig: AdmissionConfig;
    /** In place of Slipway's own. */
    readonly encryptionConfig?: string;
    readonly oidc?: OidcIssuer;
    readonly extraSans: readonly string[];
    readonly extraArgs: Flags;
  };
  readonly controllerManager: { readonly extraArgs: Flags };
  readonly scheduler: { readonly extraArgs: Flags };
  readonly kubeProxy: { readonly mode: "iptables" | "nftables" | "ipvs" | "none"; readonly config: Settings };
  readonly featureGates: Readonly<Record<string, boolean>>;
  readonly exposeMetrics: boolean;
  readonly dns: {
    readonly version?: string;
    readonly domain: string;
    readonly upstreams: readonly string[];
    readonly replicas?: number;
    readonly zones: Readonly<Record<string, readonly string[]>>;
  };
}

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface ExternalEtcd extends KeyPair {
  readonly endpoints: readonly string[];
  readonly ca: string;
}

export const AUTHORITY_NAMES = ["ca", "etcdCa", "frontProxyCa"] as const;
export type AuthorityName = (typeof AUTHORITY_NAMES)[number];

export interface S3Store {
  readonly endpoint: string;
  readonly bucket: string;
  /** Empty, or with a slash at its end. */
  readonly prefix: string;
  readonly region: string;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly ca?: string;
}

export interface Backup {
  /** In systemd's calendar syntax. */
  readonly schedule: string;
  readonly keep: number;
  readonly directory: string;
  readonly s3?: S3Store & { readonly keep: number };
}

export const SNAPSHOT_DIRECTORY = "/var/backups/slipway";

export interface Registry {
  readonly mirrors: readonly string[];
  readonly ca?: string;
  readonly username?: string;
  readonly password?: string;
}

export interface Downloads {
  readonly mirror?: string;
  readonly packages?: string;
  /** The OpenPGP keys that sign it, in ASCII armour. */
  readonly packagesKey?: string;
  readonly binaries?: string;
  readonly bundle?: string;
  readonly checksums: Text;
  readonly proxy?: string;
  readonly noProxy: readonly string[];
}

/** The machines of a stack, whatever runs on them. */
export interface Site {
  readonly hosts: readonly Host[];
  readonly machines: { readonly provider: "existing" | "lab" } | Proxmox;
  readonly network: {
    readonly subnet?: string;
    readonly gateway?: string;
    readonly dns: readonly string[];
    readonly searchDomain?: string;
  };
  readonly downloads: Downloads;
  readonly protect: boolean;
  /** The hosts whose removal the user has confirmed. */
  readonly allowRemoval: readonly string[];
}

/** A stack file after validation: defaults filled in, groups spelled out, hosts sorted by name. */
export interface Cluster extends Site, Applications {
  readonly kubernetes: Kubernetes;
  /** Whether hosts that kubeadm has set up may be taken over. */
  readonly takeOver: boolean;
  readonly addons: AddonSettings;
  readonly access: Readonly<Record<"users" | "groups", Readonly<Record<string, readonly Grant[]>>>>;
  readonly etcd: {
    readonly version?: string;
    readonly user?: string;
    readonly extraArgs: Flags;
    readonly external?: ExternalEtcd;
    readonly backup?: Backup;
  };
  readonly containerd: {
    readonly version?: string;
    readonly runcVersion?: string;
    readonly cniPluginsVersion?: string;
    readonly crictlVersion?: string;
    readonly config: Settings;
    readonly runtimes: Readonly<Record<string, Runtime>>;
    readonly registries: Readonly<Record<string, Registry>>;
  };
  readonly pki: Readonly<Partial<Record<AuthorityName, KeyPair>>> & {
    readonly generation: number;
    readonly validityHours?: number;
    readonly serviceAccountKey?: string;
  };
  readonly upgrade: {
    readonly maxUnavailable: string;
    readonly drainTimeout: string;
    readonly deleteUnmanagedPods: boolean;
  };
}

export function withRole(cluster: Site, role: Role): Host[] {
  return cluster.hosts.filter((host) => host.roles.includes(role));
}

/** A node runs a kubelet. A host that only runs etcd is not one. */
export function isControlPlaneOrEtcd({ roles }: Host): boolean {
  return roles.some((role) => role !== "worker");
}

export function isNode(host: Pick<Host, "roles">): boolean {
  return host.roles.includes("control-plane") || host.roles.includes("worker");
}

export function nodesOf(cluster: Cluster): Host[] {
  return cluster.hosts.filter(isNode);
}

export function vmHosts(cluster: Site): VmHost[] {
  return cluster.hosts.filter((host): host is VmHost => host.vm !== undefined);
}

/** Whether Slipway makes the machine, as well as what runs on it. */
export function isMade({ machines }: Site, host: Host): boolean {
  return machines.provider === "lab" || host.vm !== undefined;
}

export function taintsOf({ roles, taints }: Host): Taint[] {
  const reserved: Taint = { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" };
  const isGiven = taints.some(({ key, effect }) => key === reserved.key && effect === reserved.effect);
  return roles.includes("worker") || isGiven ? [...taints] : [reserved, ...taints];
}

export const dnsAddress = ({ kubernetes }: Cluster): string => nthAddress(kubernetes.serviceSubnet, 10);

/** Whether the wipe of some host would delete what lies under this path. */
export function isWiped({ hosts }: Site, path: string): boolean {
  const data = hosts.flatMap(({ dataDir = "/var/lib" }) => [`${dataDir}/etcd`, `${dataDir}/containerd`]);
  return [...data, "/var/lib/slipway", "/var/lib/kubelet", "/etc/kubernetes"].some((tree) =>
    `${path}/`.startsWith(`${tree}/`),
  );
}

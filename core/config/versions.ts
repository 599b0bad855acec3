import { major, minor } from "semver";
import { addonVersionsOf, type AddonVersions } from "./addons";
import type { Cluster } from "./cluster";

export interface Versions extends AddonVersions {
  readonly kubernetes: string;
  readonly etcd: string;
  readonly containerd: string;
  readonly runc: string;
  readonly cniPlugins: string;
  readonly flannel: string;
  readonly pause: string;
  /** Or "none". A cluster from before hosts had it has no version. */
  readonly crictl?: string;
}

const SHARED = {
  etcd: "3.6.17",
  // 2.3 has long-term support, and before 2.3.8 its AppArmor profile blocks signals in `kubectl exec` on Ubuntu 26.04.
  containerd: "2.3.9",
  runc: "1.4.5",
  cniPlugins: "1.9.1",
  crictl: "1.37.0",
  flannel: "0.28.4",
  calico: "3.31.7",
};

/** What a new cluster gets with each Kubernetes minor. */
export const DEFAULT_VERSIONS: Readonly<Record<string, Omit<Versions, "kubernetes">>> = {
  "1.33": { ...SHARED, coredns: "1.12.1", pause: "3.10" },
  "1.34": { ...SHARED, coredns: "1.12.1", pause: "3.10.1" },
  "1.35": { ...SHARED, coredns: "1.13.1", pause: "3.10.1" },
  "1.36": { ...SHARED, coredns: "1.14.2", pause: "3.10.2" },
  "1.37": { ...SHARED, coredns: "1.14.6", pause: "3.10.2" },
};

/** The stack key behind each version that a user can choose. */
export const VERSION_KEYS: Readonly<Record<Exclude<keyof Versions, "pause" | "addons">, string>> = {
  kubernetes: "slipway:kubernetes.version",
  etcd: "slipway:etcd.version",
  containerd: "slipway:containerd.version",
  runc: "slipway:containerd.runcVersion",
  cniPlugins: "slipway:containerd.cniPluginsVersion",
  crictl: "slipway:containerd.crictlVersion",
  flannel: "slipway:kubernetes.flannel.version",
  calico: "slipway:kubernetes.calico.version",
  coredns: "slipway:kubernetes.dns.version",
};

export function minorOf(version: string): string {
  return `${major(version)}.${minor(version)}`;
}

/** The stack file wins, then what the cluster already runs, so that a newer Slipway upgrades nothing by itself. */
export function versionsOf(cluster: Cluster, running?: Versions): Versions {
  const { kubernetes, etcd, containerd } = cluster;
  const defaults = running ?? DEFAULT_VERSIONS[minorOf(kubernetes.version)];
  if (defaults === undefined) throw new RangeError(`Kubernetes ${kubernetes.version} is not supported`);
  return {
    kubernetes: kubernetes.version,
    etcd: etcd.version ?? defaults.etcd,
    containerd: containerd.version ?? defaults.containerd,
    runc: containerd.runcVersion ?? defaults.runc,
    cniPlugins: containerd.cniPluginsVersion ?? defaults.cniPlugins,
    crictl: containerd.crictlVersion ?? defaults.crictl ?? SHARED.crictl,
    flannel: kubernetes.flannel.version ?? defaults.flannel,
    calico: kubernetes.calico.version ?? defaults.calico,
    coredns: kubernetes.dns.version ?? defaults.coredns,
    pause: defaults.pause,
    addons: addonVersionsOf(cluster, running),
  };
}

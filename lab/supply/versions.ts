import { loadCluster, type Cluster } from "../../core/config";
import { switchOf, withSwitch } from "../../core/config/addons";
import { networkPolicy, runsNetworkPolicy } from "../../core/config/addons/network-policy";
import { DEFAULT_VERSIONS, minorOf, type Versions } from "../../core/config/versions";
import { lacksNftQueue } from "../kernel";

/** The Go registry does not serve one of the modules of containerd 2.3.9, so the lab runs the release before it. */
export const LAB_CONTAINERD = "2.3.8";

/** What a new cluster of this Kubernetes version runs in the lab. */
export function labVersionsFor(kubernetes: string): Versions {
  return { ...DEFAULT_VERSIONS[minorOf(kubernetes)], kubernetes, containerd: LAB_CONTAINERD } as Versions;
}

/** Kubernetes 1.34 is the newest whose kubelet runs by default on cgroup v1, which the lab's host may have. */
export const LAB_VERSIONS = labVersionsFor("1.34.3");

/** Names the lab's containerd, unless the stack file or the running cluster has chosen another. */
export function withLabContainerd(cluster: Cluster, running?: Versions): Cluster {
  const version = cluster.containerd.version ?? running?.containerd ?? LAB_CONTAINERD;
  return { ...cluster, containerd: { ...cluster.containerd, version } };
}

/** Switches NetworkPolicy off where the machines could not enforce it, unless the stack file has asked for it. */
export function withLabAddons(cluster: Cluster): Cluster {
  const isUnasked = runsNetworkPolicy(cluster) && switchOf(cluster, networkPolicy).enabled === undefined;
  return isUnasked && lacksNftQueue() ? withSwitch(cluster, networkPolicy, { enabled: false }) : cluster;
}

/** A stack file that says nothing of add-ons, for hosts and programs that the lab knows nothing of. */
export function plainCluster(): Cluster {
  const hosts = { host: { address: "192.0.2.1", roles: "control-plane" } };
  return withLabContainerd(loadCluster({ hosts, kubernetes: { version: LAB_VERSIONS.kubernetes } }, ".") as Cluster);
}

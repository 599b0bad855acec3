/** What a Pulumi program of your own can import. docs/library.md shows how. */
export type { KubernetesClusterArgs, OpenShiftClusterArgs } from "./stacks/arg-types";
export { KubernetesCluster, OpenShiftCluster } from "./stacks/clusters";

export * from "./components";
export { Refusal, loadCluster, type AnyCluster, type Cluster, type Host } from "./core/config";
export { placeRegistry } from "./core/plan/registry";
export { kubernetes, type Outputs } from "./stacks/kubernetes";
export { openshift } from "./stacks/openshift";
export { proxmoxProvider } from "./stacks/proxmox";
export { survey, type Surveyed } from "./stacks/survey";

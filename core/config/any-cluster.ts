import type { ExternalCluster } from "./applications";
import type { Cluster } from "./cluster";
import type { OpenShiftCluster } from "./openshift";

/** One whose hosts are in the stack file. */
export type BuiltCluster = Cluster | OpenShiftCluster;
export type AnyCluster = BuiltCluster | ExternalCluster;

import type { Applications } from "./application-settings";
import type { Cluster, Downloads } from "./cluster";
import type { Infra, OpenShiftCluster } from "./openshift-settings";

export interface ExternalCluster extends Applications {
  readonly externalCluster: { readonly kubeconfig: string; readonly context?: string };
  readonly downloads: Downloads;
  readonly infra?: Infra;
}

/** One whose hosts are in the stack file. */
export type BuiltCluster = Cluster | OpenShiftCluster;
export type AnyCluster = BuiltCluster | ExternalCluster;

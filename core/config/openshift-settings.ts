/** `slipway:openshift` and `slipway:infra` after validation. */
import type { Site } from "./cluster";

export interface Infra {
  /** As the cluster names them. */
  readonly nodes: readonly string[];
  readonly defaultNodeSelector: boolean;
  readonly timeoutMinutes: number;
}

export interface OpenShift {
  readonly distribution: "okd" | "ocp";
  readonly version: string;
  readonly name: string;
  readonly baseDomain: string;
  readonly pullSecret: string;
  readonly clusterNetwork: string;
  readonly hostPrefix: number;
  readonly serviceNetwork: string;
  readonly networkType: "OVNKubernetes" | "OpenShiftSDN";
  readonly mastersSchedulable: boolean;
  readonly sshKeys: readonly string[];
  readonly mirrors: Readonly<Record<string, readonly string[]>>;
  readonly ca?: string;
  readonly boot: "network" | "iso";
  readonly kernelArguments: readonly string[];
  readonly ntpServers: readonly string[];
  readonly bastion: { readonly dns: boolean; readonly dhcp: boolean };
  readonly timeoutMinutes: number;
}

export interface OpenShiftCluster extends Site {
  readonly openshift: OpenShift;
  /** Set if any host has the role. */
  readonly infra?: Infra;
}

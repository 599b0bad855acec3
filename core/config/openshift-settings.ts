/** `slipway:openshift` and `slipway:infra` after validation. */
import type { Site } from "./cluster";

export interface Infra {
  /** As the cluster names them. */
  readonly nodes: readonly string[];
  readonly defaultNodeSelector: boolean;
  readonly timeoutMinutes: number;
}

export type Oidc = Readonly<{
  name: string;
  issuer?: string;
  clientId?: string;
  clientSecret?: string;
  ca?: string;
  usernameClaim: string;
  groupsClaim?: string;
}>;

export interface RegistryStorage {
  readonly nfs?: { readonly server: string; readonly path: string };
  readonly storageClass?: string;
  readonly emptyDir: boolean;
  readonly sizeGiB: number;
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
  /** The text of each object. */
  readonly manifests: readonly string[];
  readonly identity: { readonly htpasswd?: string; readonly oidc?: Oidc; readonly admins: readonly string[] };
  readonly ingress?: { readonly cert?: string; readonly key?: string };
  readonly imageRegistry?: RegistryStorage;
  /** The addresses of the user's own, in place of the bastion's HAProxy. */
  readonly balancer?: { readonly api?: string; readonly ingress?: string };
  readonly bastion: { readonly dns: boolean; readonly dhcp: boolean };
  readonly timeoutMinutes: number;
}

export interface OpenShiftCluster extends Site {
  readonly openshift: OpenShift;
  /** Set if any host has the role. */
  readonly infra?: Infra;
}

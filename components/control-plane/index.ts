import * as pulumi from "@pulumi/pulumi";
import { withRole } from "../../core/config";
import type { EtcdCluster } from "../etcd-cluster";
import type { Hosts, Steps } from "../hosts";
import type { PkiAuthority } from "../pki-authority";
import type { ClusterIdentity } from "../pki-authority/identity";
import { controlPlaneStep } from "./render";
import { controlPlaneSecrets } from "./secrets";

export interface ControlPlaneArgs {
  readonly hosts: Hosts;
  readonly identity: ClusterIdentity;
  readonly pki: PkiAuthority;
  readonly etcd: EtcdCluster;
  /** What each control plane needs first: its runtime and, under kubeadm, its kubelet. */
  readonly after: readonly Steps[];
}

/** The API server, controller manager and scheduler: systemd units, or the static pods that kubeadm writes. */
export class ControlPlane extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, args: ControlPlaneArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ControlPlane", name, {}, opts);
    const { hosts, identity, pki, etcd, after } = args;
    const { plan } = hosts;
    const encryptionKey = identity.secret("encryption at rest");
    this.steps = hosts.rollOut(this, withRole(plan.cluster, "control-plane"), (host) => ({
      ...controlPlaneStep(plan, host),
      secrets: () => controlPlaneSecrets(plan.cluster, host, pki, etcd, encryptionKey),
      after: [etcd.ready, ...after.map((steps) => steps.get(host.name))],
    }));
    this.registerOutputs();
  }
}

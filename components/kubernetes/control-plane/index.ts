import * as pulumi from "@pulumi/pulumi";
import { withRole, type Host } from "../../../core/config";
import type { ApiEndpoint } from "../endpoint";
import type { EtcdCluster } from "../etcd";
import type { HostRuntime } from "../runtime";
import type { Hosts, Step, Steps } from "../../hosts";
import type { Kubelets } from "../kubelets";
import type { PkiAuthority } from "../../pki";
import type { ClusterIdentity } from "../../pki/identity";
import { controlPlaneStep } from "./render";
import { controlPlaneSecrets } from "./secrets";

export interface ControlPlaneArgs {
  readonly hosts: Hosts;
  readonly identity: ClusterIdentity;
  readonly pki: PkiAuthority;
  readonly etcd: EtcdCluster;
  readonly runtime: HostRuntime;
  readonly endpoint: ApiEndpoint;
  readonly kubelets: Kubelets;
}

/** The API server, controller manager and scheduler: systemd units, or the static pods that kubeadm writes. */
export class ControlPlane extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, args: ControlPlaneArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ControlPlane", name, {}, opts);
    const { hosts, identity, pki, etcd, runtime, endpoint, kubelets } = args;
    const { plan } = hosts;
    const encryptionKey = identity.secret("encryption at rest");
    const stepOf = (host: Host): Step => ({
      ...controlPlaneStep(plan, host),
      keyed: {
        keys: pki.keys,
        secrets: (keys) => controlPlaneSecrets(plan.cluster, host, keys, pki.serviceAccountKey, encryptionKey),
      },
      // In an upgrade the API servers go before the nodes that they run on.
      after: [
        etcd.ready,
        // A new endpoint is a new name in the certificate, which is not worth a restart until the endpoint has answered.
        endpoint.steps.get(host.name),
        ...runtime.staged(host),
        ...(runtime.waitsForUpgrade(host) ? [] : [runtime.steps, kubelets.early].map((steps) => steps.get(host.name))),
      ],
    });
    this.steps = hosts.rollOut(this, withRole(plan.cluster, "control-plane"), stepOf, true);
    this.registerOutputs();
  }
}

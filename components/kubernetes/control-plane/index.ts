import * as pulumi from "@pulumi/pulumi";
import { withRole, type Host } from "../../../core/config";
import type { Hosts, Step, Steps } from "../../hosts";
import type { ApiEndpoint } from "../endpoint";
import type { EtcdCluster } from "../etcd";
import type { HostRuntime } from "../runtime";

export interface ControlPlaneArgs {
  readonly hosts: Hosts;
  readonly etcd: EtcdCluster;
  readonly runtime: HostRuntime;
  readonly endpoint: ApiEndpoint;
  /** What `Kubelets.start` gives. */
  readonly started: Steps;
}

/** The API server, controller manager and scheduler: systemd units, or the static pods that kubeadm writes. */
export class ControlPlane extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, args: ControlPlaneArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ControlPlane", name, {}, opts);
    const { hosts, etcd, runtime, endpoint, started } = args;
    const stepOf = (host: Host): Step => ({
      ...hosts.steps.on(host, "control-plane"),
      // A new endpoint is a new name in the certificate, which is not worth a restart until the endpoint has answered.
      after: [etcd.ready, endpoint.steps.get(host.name), ...runtime.prepared(host), started.get(host.name)],
    });
    this.steps = hosts.rollOut(this, withRole(hosts.plan.cluster, "control-plane"), stepOf, { newFirst: true });
    this.registerOutputs();
  }
}

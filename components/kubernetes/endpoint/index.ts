import * as pulumi from "@pulumi/pulumi";
import { withRole } from "../../../core/config";
import type { HostRuntime } from "../runtime";
import type { Hosts, Steps } from "../../hosts";

export interface ApiEndpointArgs {
  readonly hosts: Hosts;
  readonly runtime: HostRuntime;
}

/** HAProxy in front of all API servers, and keepalived for a virtual IP. A worker gets its HAProxy from `Nodes`. */
export class ApiEndpoint extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, { hosts, runtime }: ApiEndpointArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ApiEndpoint", name, {}, opts);
    const { cluster } = hosts.plan;
    this.steps = hosts.rollOut(this, withRole(cluster, "control-plane"), (host) => ({
      ...hosts.steps.on(host, "endpoint"),
      after: runtime.prepared(host),
    }));
    this.registerOutputs();
  }
}

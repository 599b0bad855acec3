import * as pulumi from "@pulumi/pulumi";
import { nodesOf } from "../../../core/config";
import type { HostRuntime } from "../runtime";
import type { Hosts, Steps } from "../../hosts";
import { endpointStep } from "./render";

export interface ApiEndpointArgs {
  readonly hosts: Hosts;
  readonly runtime: HostRuntime;
}

/** An HAProxy on each node in front of all API servers, and keepalived where there is a virtual IP. */
export class ApiEndpoint extends pulumi.ComponentResource {
  readonly steps: Steps;

  constructor(name: string, { hosts, runtime }: ApiEndpointArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ApiEndpoint", name, {}, opts);
    const { cluster } = hosts.plan;
    this.steps = hosts.rollOut(this, nodesOf(cluster), (host) => ({
      ...endpointStep(cluster, host),
      after: runtime.staged(host),
    }));
    this.registerOutputs();
  }
}

import * as pulumi from "@pulumi/pulumi";
import { nodesOf } from "../../core/config";
import { nodeEndpoint } from "../../core/config/endpoint";
import type { ApiEndpoint } from "../api-endpoint";
import type { Hosts } from "../hosts";
import type { Membership } from "../kubelets";
import type { PkiAuthority } from "../pki-authority";
import { KUBECONFIG, accessStep, flannelStep } from "./render";

export interface FlannelNetworkArgs {
  readonly hosts: Hosts;
  readonly pki: PkiAuthority;
  readonly endpoint: ApiEndpoint;
  readonly membership: Membership;
}

/** flanneld under systemd on every node, reading the Kubernetes API. */
export class FlannelNetwork extends pulumi.ComponentResource {
  readonly ready: readonly pulumi.Resource[];

  constructor(name: string, args: FlannelNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:FlannelNetwork", name, {}, opts);
    const { hosts, pki, endpoint, membership } = args;
    const { plan } = hosts;
    const access = hosts.clusterStep(this, { ...accessStep(), after: [membership.admitted] });
    const login = pki.kubeconfig("flannel", nodeEndpoint(plan.cluster));
    const steps = hosts.rollOut(this, nodesOf(plan.cluster), (host) => ({
      ...flannelStep(plan, host),
      secrets: () => login.apply((content) => ({ files: [{ path: KUBECONFIG, content }] })),
      after: [access, endpoint.steps.get(host.name)],
    }));
    this.ready = [...steps.values()];
    this.registerOutputs();
  }
}

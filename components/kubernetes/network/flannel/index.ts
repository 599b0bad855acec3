import * as pulumi from "@pulumi/pulumi";
import { nodesOf } from "../../../../core/config";
import { nodeEndpoint } from "../../../../core/config/endpoint";
import type { ApiEndpoint } from "../../endpoint";
import type { HostRuntime } from "../../runtime";
import type { Hosts } from "../../../hosts";
import type { Membership } from "../../kubelets";
import type { PkiAuthority } from "../../../pki";
import { kubeconfigAt } from "../../../pki/keys";
import { KUBECONFIG, accessStep, flannelStep } from "./render";

export interface FlannelNetworkArgs {
  readonly hosts: Hosts;
  readonly pki: PkiAuthority;
  readonly runtime: HostRuntime;
  readonly endpoint: ApiEndpoint;
  readonly membership: Membership;
}

/** flanneld under systemd on every node, reading the Kubernetes API. */
export class FlannelNetwork extends pulumi.ComponentResource {
  readonly ready: readonly pulumi.Resource[];

  constructor(name: string, args: FlannelNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:FlannelNetwork", name, {}, opts);
    const { hosts, pki, runtime, endpoint, membership } = args;
    const { plan } = hosts;
    const access = hosts.clusterStep(this, { ...accessStep(), after: [membership.admitted] });
    const steps = hosts.rollOut(this, nodesOf(plan.cluster), (host) => ({
      ...flannelStep(plan, host),
      keyed: kubeconfigAt(KUBECONFIG, pki.keys, "flannel", nodeEndpoint(plan.cluster)),
      after: [access, runtime.steps.get(host.name), endpoint.steps.get(host.name)],
    }));
    this.ready = [...steps.values()];
    this.registerOutputs();
  }
}

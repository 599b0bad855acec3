import * as pulumi from "@pulumi/pulumi";
import { nodesOf } from "../../../core/config";
import { nodeEndpoint } from "../../../core/config/endpoint";
import type { ApiEndpoint } from "../endpoint";
import type { Hosts } from "../../hosts";
import type { Membership } from "../kubelets";
import type { PkiAuthority } from "../../pki";
import { kubeconfigAt } from "../../pki/keys";
import { dnsStep } from "./coredns";
import { KUBECONFIG, kubeProxyStep } from "./kube-proxy";

export interface ClusterServicesArgs {
  readonly hosts: Hosts;
  readonly pki: PkiAuthority;
  readonly endpoint: ApiEndpoint;
  readonly membership: Membership;
  /** What the pod network consists of, if Slipway installs one. */
  readonly network: readonly pulumi.Resource[];
}

/** kube-proxy under systemd on every node, and CoreDNS. */
export class ClusterServices extends pulumi.ComponentResource {
  /** The whole cluster works. */
  readonly ready: pulumi.Resource;

  constructor(name: string, args: ClusterServicesArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ClusterServices", name, {}, opts);
    const { hosts, pki, endpoint, membership, network } = args;
    const { cluster } = hosts.plan;
    const isOff = cluster.kubernetes.kubeProxy.mode === "none";
    const proxies = hosts.rollOut(this, nodesOf(cluster), (host) => ({
      ...kubeProxyStep(cluster, host),
      keyed: isOff ? undefined : kubeconfigAt(KUBECONFIG, pki.keys, "kube-proxy", nodeEndpoint(cluster)),
      // Before its Node has an address, kube-proxy backs off and then restarts.
      after: [membership.joined, endpoint.steps.get(host.name)],
    }));
    this.ready = hosts.clusterStep(this, { ...dnsStep(hosts.plan), after: [...proxies.values(), ...network] });
    this.registerOutputs();
  }
}

import * as pulumi from "@pulumi/pulumi";
import { withRole, type KeyPair } from "../../core/config";
import type { HostRuntime } from "../host-runtime";
import type { Hosts } from "../hosts";
import type { PkiAuthority } from "../pki-authority";
import { clientUrl, memberSecrets, memberStep } from "./render";

export interface EtcdClusterArgs {
  readonly hosts: Hosts;
  readonly runtime: HostRuntime;
  readonly pki: PkiAuthority;
}

/** etcd under systemd with mutual TLS, or the way to the user's own. */
export class EtcdCluster extends pulumi.ComponentResource {
  /** Not set for an external etcd. */
  readonly ready?: pulumi.Resource;
  /** What an API server logs in with. */
  readonly client: pulumi.Output<KeyPair & { readonly ca: string }>;

  constructor(name: string, { hosts, runtime, pki }: EtcdClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:EtcdCluster", name, {}, opts);
    const { plan } = hosts;
    const { external } = plan.cluster.etcd;
    const ca = pki.authorities.etcdCa.cert;
    this.client = external
      ? pulumi.secret(external)
      : pulumi.all([ca, pki.leaf("etcd-client")]).apply(([ca, pair]) => ({ ca, ...pair }));

    const members = withRole(plan.cluster, "etcd");
    const steps = hosts.rollOut(this, members, (host) => ({
      ...memberStep(plan, host),
      secrets: () =>
        pulumi.all([ca, pki.leaf(`${host.name}-etcd`)]).apply(([ca, pair]) => ({ files: memberSecrets(ca, pair) })),
      after: [runtime.steps.get(host.name)],
    }));
    const wait = { name: "etcd-ready", settings: { member: members.map(clientUrl) }, after: [...steps.values()] };
    this.ready = members[0] && hosts.clusterStep(this, wait, members[0]);
    this.registerOutputs();
  }
}

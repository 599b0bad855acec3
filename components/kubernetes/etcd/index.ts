import * as pulumi from "@pulumi/pulumi";
import { withRole, type Host } from "../../../core/config";
import type { HostRuntime } from "../runtime";
import type { Hosts, Step } from "../../hosts";
import { clientUrl } from "./render";

export interface EtcdClusterArgs {
  readonly hosts: Hosts;
  readonly runtime: HostRuntime;
}

/** etcd under systemd with mutual TLS. With an external etcd it holds nothing. */
export class EtcdCluster extends pulumi.ComponentResource {
  /** Not set for an external etcd. */
  readonly ready?: pulumi.Resource;

  constructor(name: string, { hosts, runtime }: EtcdClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:EtcdCluster", name, {}, opts);
    const { plan } = hosts;
    const members = withRole(plan.cluster, "etcd");
    const stepOf = (host: Host, earlier: readonly pulumi.Resource[] = []): Step => ({
      ...hosts.steps.on(host, "etcd"),
      after: [...runtime.prepared(host), ...earlier],
    });
    // etcd takes a new member only while all others are well, so those are seen to first.
    const staying = members.filter(({ name }) => !plan.etcd.join.includes(name));
    const steps = [...hosts.rollOut(this, staying, stepOf).values()];
    for (const host of plan.etcd.join.flatMap((joiner) => members.filter(({ name }) => name === joiner))) {
      steps.push(hosts.step(this, host, stepOf(host, steps)));
    }
    const wait = { name: "etcd-ready", settings: { member: members.map(clientUrl) }, after: steps };
    this.ready = members[0] && hosts.clusterStep(this, wait, members[0]);
    this.registerOutputs();
  }
}

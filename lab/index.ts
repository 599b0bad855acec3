import { randomBytes } from "node:crypto";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { slipwayCommand } from "../components/hosts/slipway-command";
import type { Cluster } from "../core/config";
import { prefixLength } from "../core/config/addresses";
import type { ClusterRecord, SiteRecord } from "../core/plan";
import { adapt, gatewayOf } from "./adapt";
import { Machine, type MachineOrder } from "./machines";
import { Place } from "./place";

/** systemd machines with sshd on this Linux host. */
export class LabMachines extends pulumi.ComponentResource {
  /** By host name. Each resolves once its machine answers. */
  readonly ready = new Map<string, pulumi.Output<unknown>>();

  constructor(name: string, { cluster }: { readonly cluster: Cluster }, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:LabMachines", name, {}, opts);
    const place = new Place();
    for (const { name: host, address, dataDir } of cluster.hosts) {
      const order: MachineOrder = {
        name: host,
        address,
        prefixLength: prefixLength(cluster.network.subnet ?? ""),
        gateway: gatewayOf(cluster),
        dns: cluster.network.dns,
        dataDir,
        owner: pulumi.getStack(),
        revision: new Machine(place, address).order?.revision ?? randomBytes(4).toString("hex"),
      };
      const inputs = {
        create: slipwayCommand("machine-up"),
        delete: slipwayCommand("machine-down"),
        stdin: JSON.stringify(order),
        addPreviousOutputInEnv: false,
      };
      this.ready.set(host, new local.Command(`${name}-${host}-machine`, inputs, { parent: this }).id);
    }
    this.registerOutputs();
  }
}

export function labProvider(
  name: string,
  given: Cluster,
  { record, opts }: { readonly record?: SiteRecord; readonly opts?: pulumi.ComponentResourceOptions },
): { cluster: Cluster; absent: Set<string>; declare(): LabMachines } {
  const cluster = adapt(given, (record as ClusterRecord | undefined)?.versions);
  if (cluster.addons.networkPolicy?.enabled !== given.addons.networkPolicy?.enabled)
    void pulumi.log.info("The lab has switched slipway:addons.networkPolicy off, since this kernel lacks nft_queue.");
  const absent = cluster.hosts.filter(({ address }) => !new Machine(new Place(), address).exists);
  return {
    cluster,
    absent: new Set(absent.map((host) => host.name)),
    declare: () => new LabMachines(name, { cluster }, opts),
  };
}

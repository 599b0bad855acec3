import { randomBytes } from "node:crypto";
import { ProxmoxVMs } from "../components";
import { vmHosts, type Proxmox, type Site } from "../core/config";
import { hasOwnKey, withVmLogins } from "../core/config/machines";
import { inspectProxmox } from "../core/inspect/proxmox";
import { planVms } from "../core/plan/vms";
import type { Known, Machines } from "./site";

export async function proxmoxProvider<C extends Site>(
  name: string,
  given: C,
  { identity, clusterId, record, opts }: Known,
): Promise<Omit<Machines<C>, "declare"> & { declare(): ProxmoxVMs }> {
  const proxmox = given.machines as Proxmox;
  const sshKey = vmHosts(given).every(hasOwnKey) ? undefined : await identity.sshKey();
  const cluster = withVmLogins(given, sshKey);
  const facts = await inspectProxmox(cluster, proxmox, record);
  const plan = planVms({ cluster, proxmox, clusterId, record, facts, nonce: randomBytes(3).toString("hex") });
  return {
    cluster,
    sshKey,
    vms: plan,
    absent: new Set(plan.vms.flatMap(({ host, guest }) => (guest ? [] : host.name))),
    declare: () => new ProxmoxVMs(name, { cluster, proxmox, clusterId, plan }, opts),
  };
}

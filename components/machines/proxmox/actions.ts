/** All that is done to a VM once it exists. Each reads the VM's owner tag first, since an ID can pass to someone else's VM. */
import type { ProxmoxAccess } from "../../../core/config";
import { listGuests, readConfig } from "../../../core/inspect/proxmox";
import { ProxmoxApi } from "../../../core/inspect/proxmox-api";
import { ownerTagOn, type VmConfig } from "../../../core/plan/proxmox-facts";
import { changesTo, type Shape } from "../../../core/plan/vm-changes";

/** The stdin of a VM's removal. State holds it, so every later release must read it. */
export interface VmOrder {
  readonly access: ProxmoxAccess;
  readonly clusterId: string;
  readonly host: string;
  readonly vmId: number;
}

export interface TuneOrder extends VmOrder {
  readonly shape: Shape;
}

interface OwnVm {
  readonly api: ProxmoxApi;
  readonly path: string;
  readonly config: VmConfig;
}

async function findOwn({ access, clusterId, host, vmId }: VmOrder): Promise<OwnVm | undefined> {
  const api = new ProxmoxApi(access);
  const guest = (await listGuests(api)).find(({ vmid, type }) => vmid === vmId && type === "qemu");
  if (guest === undefined) return undefined;
  const config = await readConfig(api, guest);
  const isOwn = ownerTagOn({ ...guest, config }, clusterId)?.host === host;
  return isOwn ? { api, config, path: `nodes/${guest.node}/qemu/${vmId}` } : undefined;
}

async function requireOwn(order: VmOrder): Promise<OwnVm> {
  const own = await findOwn(order);
  if (own === undefined)
    throw new Error(`VM ${order.vmId} is gone, or is not ${order.host} any more. Run pulumi preview.`);
  return own;
}

/** Proxmox keeps a new CPU or memory size pending until the VM is next started. */
export async function tuneVm(order: TuneOrder): Promise<void> {
  const { api, path, config } = await requireOwn(order);
  for (const { key, value, growth } of changesTo(config, order.shape)) {
    if (growth?.exists) await api.perform("PUT", `${path}/resize`, { disk: key, size: value });
    else await api.perform("POST", `${path}/config`, { [key]: value });
  }
}

export async function rebootVm(order: VmOrder): Promise<void> {
  const { api, path } = await requireOwn(order);
  await api.perform("POST", `${path}/status/reboot`, { timeout: 600 });
}

async function stop({ api, path }: OwnVm): Promise<void> {
  const { status } = await api.get<{ status: string }>(`${path}/status/current`);
  if (status !== "stopped") await api.perform("POST", `${path}/status/stop`);
}

/** It then stays off when its Proxmox node starts. */
export async function switchOffVm(order: VmOrder): Promise<void> {
  const own = await findOwn(order);
  if (own === undefined) return;
  await own.api.perform("POST", `${own.path}/config`, { onboot: 0 });
  await stop(own);
}

export async function removeVm(order: VmOrder): Promise<void> {
  const own = await findOwn(order);
  if (own === undefined) return;
  await stop(own);
  await own.api.perform("DELETE", own.path, { purge: 1 });
}

/** All that is done to a VM once it exists. Each reads the VM's owner tag first, since an ID can pass to someone else's VM. */
import { setTimeout as sleep } from "node:timers/promises";
import { refuse, type ProxmoxAccess } from "../../../core/config";
import { isFree, listGuests, readConfig } from "../../../core/inspect/proxmox";
import { NODE_UNREACHABLE, ProxmoxApi, ProxmoxError } from "../../../core/inspect/proxmox-api";
import { optionsOf, ownerTagOn, type Guest, type VmConfig } from "../../../core/plan/proxmox-facts";
import { CD_SLOT, changesTo, type Shape } from "../../../core/plan/vm-changes";
import { fileNameOf, filePrefix } from "../../../core/plan/vm-images";
import { deleteFile } from "./images";

/** The HA manager takes up a request within some 20 s. */
const STOP_SECONDS = 300;
const LISTING_SECONDS = 10;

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
  readonly node: string;
  readonly path: string;
  readonly config: VmConfig;
}

export const vmPath = ({ node, vmid }: Pick<Guest, "node" | "vmid">): string => `nodes/${node}/qemu/${vmid}`;

/** In a cluster the list can lag behind a new VM. */
async function findGuest(api: ProxmoxApi, vmId: number): Promise<Guest | undefined> {
  for (const deadline = Date.now() + LISTING_SECONDS * 1000; ; await sleep(1000)) {
    const guest = (await listGuests(api)).find(({ vmid }) => vmid === vmId);
    if (guest !== undefined || Date.now() > deadline || (await isFree(api, vmId))) return guest;
  }
}

async function findOwn({ access, clusterId, host, vmId }: VmOrder): Promise<OwnVm | undefined> {
  const api = new ProxmoxApi(access);
  const guest = await findGuest(api, vmId);
  if (guest?.type !== "qemu") return undefined;
  const { node } = guest;
  const config = await readConfig(api, guest).catch((error: unknown) => {
    if (!(error instanceof ProxmoxError) || error.status !== NODE_UNREACHABLE) throw error;
    const fix = `Run this again once ${node} is back. If it is gone for good, first delete /etc/pve/nodes/${node} on another node`;
    return refuse(host, `its VM ${vmId} is on ${node}, which is offline`, fix);
  });
  const isOwn = ownerTagOn({ ...guest, config }, clusterId)?.host === host;
  return isOwn ? { api, node, config, path: vmPath(guest) } : undefined;
}

async function requireOwn(order: VmOrder): Promise<OwnVm> {
  const own = await findOwn(order);
  if (own === undefined)
    throw new Error(`VM ${order.vmId} is gone, or is not ${order.host} any more. Run pulumi preview.`);
  return own;
}

/** Proxmox keeps a new CPU or memory size pending until the VM is next started. */
export async function applyShape(api: ProxmoxApi, path: string, config: VmConfig, shape: Shape): Promise<void> {
  for (const { key, value, growth } of changesTo(config, shape)) {
    if (growth?.exists) await api.perform("PUT", `${path}/resize`, { disk: key, size: value });
    else await api.perform("POST", `${path}/config`, { [key]: value });
  }
}

export async function tuneVm(order: TuneOrder): Promise<void> {
  const { api, path, config } = await requireOwn(order);
  await applyShape(api, path, config, order.shape);
}

export async function rebootVm(order: VmOrder): Promise<void> {
  const { api, path } = await requireOwn(order);
  await api.perform("POST", `${path}/status/reboot`, { timeout: 600 });
}

/** For a VM under HA the task only asks the HA manager, and ends while the VM still runs. */
async function stop({ api, path }: OwnVm): Promise<void> {
  const isStopped = async (): Promise<boolean> =>
    (await api.get<{ status: string }>(`${path}/status/current`)).status === "stopped";
  if (await isStopped()) return;
  await api.perform("POST", `${path}/status/stop`);
  for (const deadline = Date.now() + STOP_SECONDS * 1000; !(await isStopped()); await sleep(1000)) {
    if (Date.now() > deadline) throw new Error(`${path} has not stopped in ${STOP_SECONDS} s. Stop it in Proxmox.`);
  }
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
  const { file: volume = "" } = optionsOf(own.config.values[CD_SLOT], "file");
  if (fileNameOf(volume).startsWith(filePrefix(order.clusterId))) await deleteFile(own.api, { node: own.node, volume });
}

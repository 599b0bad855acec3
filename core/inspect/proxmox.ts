/** Asks Proxmox what the plan needs to know, and changes nothing. */
import pLimit from "p-limit";
import { vmHosts, type Site, type Proxmox } from "../config";
import type { SiteRecord } from "../plan";
import { accessPaths } from "../plan/proxmox-privileges";
import {
  optionsOf,
  templatesIn,
  type Guest,
  type ProxmoxFacts,
  type ProxmoxNode,
  type Store,
  type VmConfig,
} from "../plan/proxmox-facts";
import { HOSTS_AT_ONCE } from "./ssh";
import { answersSsh } from "./first-boot";
import { ProxmoxApi, ProxmoxError } from "./proxmox-api";

export function unlessForbidden(error: unknown): undefined {
  if (error instanceof ProxmoxError && error.status === 403) return undefined;
  throw error;
}

export function listGuests(api: ProxmoxApi): Promise<Guest[]> {
  return api.get<Guest[]>("cluster/resources", { type: "vm" });
}

/** Unlike the list, this knows of the VMs that the token cannot see. */
export async function isFree(api: ProxmoxApi, vmid: number): Promise<boolean> {
  try {
    await api.get("cluster/nextid", { vmid });
    return true;
  } catch (error) {
    if (error instanceof ProxmoxError && error.status === 400) return false;
    throw error;
  }
}

export async function readConfig(api: ProxmoxApi, { node, vmid }: Pick<Guest, "node" | "vmid">): Promise<VmConfig> {
  type Row = { key: string; value?: string | number; pending?: string | number; delete?: number };
  const rows = await api.get<Row[]>(`nodes/${node}/qemu/${vmid}/pending`);
  const kept = rows.filter((row) => !row.delete);
  return {
    values: Object.fromEntries(kept.map(({ key, value, pending }) => [key, String(pending ?? value)])),
    pending: kept.filter(({ pending }) => pending !== undefined).map(({ key }) => key),
  };
}

export async function listVolumes(api: ProxmoxApi, node: string, store: string, content: string): Promise<string[]> {
  const files = await api.get<{ volid: string }[]>(`nodes/${node}/storage/${store}/content`, { content });
  return files.map(({ volid }) => volid);
}

async function listMappings(api: ProxmoxApi): Promise<ProxmoxFacts["mappings"]> {
  const mappings = await api.get<{ id: string; map: string[] }[]>("cluster/mapping/pci");
  return new Map(mappings.map(({ id, map }) => [id, map.flatMap((device) => optionsOf(device, "id").node ?? [])]));
}

async function lookInto(api: ProxmoxApi, node: ProxmoxNode, { imageDatastore }: Proxmox): Promise<ProxmoxNode> {
  const path = `nodes/${node.node}`;
  const [stores, bridges] = await Promise.all([
    api.get<Store[]>(`${path}/storage`),
    api.get<ProxmoxNode["bridges"]>(`${path}/network`, { type: "any_bridge" }),
  ]);
  const hasImages = stores.some(({ storage, active }) => storage === imageDatastore && active);
  const images = hasImages ? await listVolumes(api, node.node, imageDatastore, "import") : [];
  return { ...node, stores, bridges, images };
}

async function byKey<Key, T>(keys: Iterable<Key>, ask: (key: Key) => Promise<T>): Promise<Map<Key, T>> {
  return new Map(await Promise.all([...new Set(keys)].map(async (key) => [key, await ask(key)] as const)));
}

export async function inspectProxmox(cluster: Site, proxmox: Proxmox, record?: SiteRecord): Promise<ProxmoxFacts> {
  const api = new ProxmoxApi(proxmox);
  const listed = await api.get<ProxmoxNode[]>("nodes");
  const guests = await listGuests(api);
  const online = listed.filter(({ status }) => status === "online").map(({ node }) => node);
  const wanted = vmHosts(cluster).map(({ vm }) => vm.vmId);
  const ids = new Set([
    ...wanted,
    ...Object.values(record?.nodes ?? {}).map(({ vm }) => vm?.vmId),
    ...Object.values(record?.offlineVms ?? {}).map(({ vm }) => vm.vmId),
    ...templatesIn(guests, proxmox).map(({ vmid }) => vmid),
  ]);
  // A run that failed has recorded nothing, so its VMs are also looked for by name.
  const names = new Set(cluster.hosts.map(({ name }) => name));
  const read = async (guest: Guest): Promise<Guest> =>
    guest.type === "qemu" && online.includes(guest.node) && (ids.has(guest.vmid) || names.has(guest.name ?? ""))
      ? { ...guest, config: await readConfig(api, guest) }
      : guest;
  const privilegesOn = async (path: string): Promise<string[]> =>
    Object.keys((await api.get<Record<string, object>>("access/permissions", { path }))[path] ?? {});
  const withConfigs = await Promise.all(guests.map(read));
  const [nodes, storage, mappings, free, privileges, pools] = await Promise.all([
    Promise.all(listed.map((node) => (online.includes(node.node) ? lookInto(api, node, proxmox) : node))),
    api.get<{ storage: string; sparse?: number }[]>("storage"),
    vmHosts(cluster).some(({ vm }) => vm.pciDevices.length > 0) ? listMappings(api) : new Map(),
    byKey(
      wanted.filter((id) => !guests.some(({ vmid }) => vmid === id)),
      (id) => isFree(api, id),
    ),
    byKey(accessPaths(cluster, proxmox, online, withConfigs), privilegesOn),
    // If the token may not read the pools, the plan names the privilege.
    proxmox.poolId === undefined ? [] : api.get<{ poolid: string }[]>("pools").catch(unlessForbidden),
  ]);
  const limit = pLimit(HOSTS_AT_ONCE * 4);
  const unmade = vmHosts(cluster).filter(({ vm, ssh }) => free.get(vm.vmId) && ssh.jump === undefined);
  const taken = await byKey(unmade, ({ ssh }) => limit(() => answersSsh(ssh.address)));
  return {
    nodes,
    takenAddresses: new Set([...taken].flatMap(([{ address }, isSo]) => (isSo ? address : []))),
    guests: withConfigs,
    freeIds: new Set([...free].flatMap(([id, isSo]) => (isSo ? id : []))),
    privileges,
    mappings,
    sparseStores: storage.filter(({ sparse }) => sparse).map((each) => each.storage),
    pools: (pools ?? []).map(({ poolid }) => poolid),
  };
}

/** What a Proxmox server says of itself, under the API's own names, and how to read a VM's settings. */
import type { Proxmox } from "../config";

export const GIB = 2 ** 30;

export interface VmConfig {
  /** As they will be after the next start. */
  readonly values: Readonly<Record<string, string>>;
  /** The keys that wait for that start. */
  readonly pending: readonly string[];
}

export interface Guest {
  readonly vmid: number;
  readonly type: "qemu" | "lxc";
  readonly node: string;
  readonly name?: string;
  readonly status?: string;
  readonly template?: number;
  readonly maxmem?: number;
  /** Read only of a VM that may concern the stack, and whose node is online. */
  readonly config?: VmConfig;
}

export interface Store {
  readonly storage: string;
  readonly type: string;
  readonly content: string;
  readonly active?: number;
  readonly shared?: number;
  readonly avail?: number;
}

/** One that is offline tells only its name, and its size takes `Sys.Audit`. */
export interface ProxmoxNode {
  readonly node: string;
  readonly status: string;
  readonly maxcpu?: number;
  readonly maxmem?: number;
  readonly stores?: readonly Store[];
  readonly bridges?: readonly { readonly iface: string; readonly type: string }[];
  /** The volume IDs of what can be imported from the image store. */
  readonly images?: readonly string[];
}

export interface ProxmoxFacts {
  readonly nodes: readonly ProxmoxNode[];
  readonly guests: readonly Guest[];
  /** Those of the wanted IDs that nobody holds. */
  readonly freeIds: ReadonlySet<number>;
  /** Those of their hosts' addresses at which SSH answers all the same. */
  readonly takenAddresses: ReadonlySet<string>;
  /** The token's, by access path. */
  readonly privileges: ReadonlyMap<string, readonly string[]>;
  readonly pools: readonly string[];
  /** The ZFS storages that are set to thin provisioning. */
  readonly sparseStores: readonly string[];
  /** By the name of a PCI resource mapping: the nodes that have such a device. */
  readonly mappings: ReadonlyMap<string, readonly string[]>;
}

export function templatesIn(guests: readonly Guest[], { template: wanted }: Proxmox): Guest[] {
  return guests.filter(
    ({ type, template, vmid, name }) => type === "qemu" && template && wanted && [String(vmid), name].includes(wanted),
  );
}

/** Reads `first,key=value,...`, where the first value may leave out its key. */
export function optionsOf(text: string | undefined, firstKey: string): Partial<Record<string, string>> {
  const parts = text?.split(",") ?? [];
  return Object.fromEntries(parts.map((part) => (part.includes("=") ? part.split(/=(.*)/, 2) : [firstKey, part])));
}

/** The reverse. An option that is not set is left out. */
export function optionsText(first: string, options: Readonly<Record<string, string | number | undefined>>): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return [first, ...given.map((option) => option.join("="))].join(",");
}

export function diskOf(text: string | undefined): { datastore: string; sizeGiB: number } | undefined {
  const { file, size = "0" } = optionsOf(text, "file");
  const unit = 1024 ** ("KMGT".indexOf(size.slice(-1)) + 1);
  return file === undefined
    ? undefined
    : { datastore: file.split(":")[0] ?? "", sizeGiB: (parseFloat(size) * unit) / GIB };
}

/** A VM's settings whose keys are a word and a number, as `net0` is. */
export function numbered(config: VmConfig | undefined, words: string): [key: string, value: string][] {
  return Object.entries(config?.values ?? {}).filter(([key]) => new RegExp(`^(${words})\\d+$`).test(key));
}

export function machineOf({ values }: VmConfig): "i440fx" | "q35" {
  return values.machine?.includes("q35") ? "q35" : "i440fx";
}

export interface VmOwnerTag {
  readonly clusterId: string;
  readonly host: string;
  readonly vmId: number;
  readonly instanceId: string;
}

/** A line of the VM's notes. It holds the ID, since a clone that someone makes of the VM has the same notes. */
export function ownerTagText({ clusterId, host, vmId, instanceId }: VmOwnerTag): string {
  return `slipway/${clusterId}/${host}/${vmId}/${instanceId}`;
}

/** The owner tag, if this cluster made the VM. */
export function ownerTagOn({ vmid, config }: Guest, clusterId: string): VmOwnerTag | undefined {
  const [, cluster, host = "", id, instanceId = ""] =
    /slipway\/(\w+)\/([\w.-]+)\/(\d+)\/(\w+)/.exec(config?.values.description ?? "") ?? [];
  return cluster === clusterId && Number(id) === vmid ? { clusterId, host, vmId: vmid, instanceId } : undefined;
}

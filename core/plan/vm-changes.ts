/** Compares a VM that exists with what the stack file wants of it. */
import type { NetworkCard, Problem, Proxmox, Vm, VmHost } from "../config";
import { diskOf, machineOf, numbered, optionsOf, optionsText, type Guest, type VmConfig } from "./proxmox-facts";

export interface Disk {
  readonly slot: string;
  readonly datastore: string;
  readonly sizeGiB: number;
}

/** What can change while a VM runs. */
export interface Shape extends Pick<Vm, "cores" | "cpuType" | "tags" | "guestAgent"> {
  readonly memoryMiB: number;
  readonly disks: readonly Disk[];
}

export type Change = { readonly what: string; readonly key: string; readonly value: string } & {
  /** Set for a disk: how much more of which store it takes, and whether it is there already. */
  readonly growth?: { readonly datastore: string; readonly gibibytes: number; readonly exists: boolean };
};

export const SYSTEM_SLOT = "scsi0";
export const CD_SLOT = "ide2";
/** With a thread of its own a disk does not wait for QEMU's main loop, which shortens etcd's syncs. */
export const DISK_OPTIONS = "discard=on,iothread=1";

export const cardsOf = ({ bridge, vlanId, macAddress, networks }: Vm): NetworkCard[] => [
  { bridge, vlanId, macAddress },
  ...networks,
];

/** The key from which a VM has a setting that both the stack and a host may give. */
export function keyOf(
  { name }: VmHost,
  proxmox: Proxmox,
  key: "datastore" | "bridge" | "vlanId",
  value: unknown,
): string {
  return value === proxmox[key] ? `slipway:machines.${key}` : `slipway:hosts.${name}.vm.${key}`;
}

/** Further disks are on the virtio bus, since Proxmox's CSI driver attaches volumes to the SCSI one. */
export function shapeOf({ cores, cpuType, memoryGiB, diskGiB, disks, datastore, tags, guestAgent }: Vm): Shape {
  const further = disks.map((disk, index) => ({
    slot: `virtio${index}`,
    datastore: disk.datastore ?? datastore,
    sizeGiB: disk.sizeGiB,
  }));
  return {
    cores,
    cpuType,
    tags,
    guestAgent,
    memoryMiB: Math.round(memoryGiB * 1024),
    disks: [{ slot: SYSTEM_SLOT, datastore, sizeGiB: diskGiB }, ...further],
  };
}

export function* changesTo({ values }: VmConfig, shape: Shape): Iterable<Change> {
  const { cores, cpuType, memoryMiB, tags, disks, guestAgent } = shape;
  const { enabled = "0", ...agentOptions } = optionsOf(values.agent, "enabled");
  const agent = String(Number(guestAgent));
  const { cputype = "kvm64", ...cpuOptions } = optionsOf(values.cpu, "cputype");
  const settings = [
    ["cores", values.cores ?? "1", String(cores)],
    ["cpu", cputype, cpuType, optionsText(cpuType, cpuOptions)],
    ...(guestAgent === undefined ? [] : [["agent", enabled, agent, optionsText(agent, agentOptions)]]),
    ["memory", optionsOf(values.memory, "current").current ?? "512", String(memoryMiB)],
    ...(tags.length > 0 ? [["tags", (values.tags ?? "none").split(";").sort().join(";"), tags.join(";")]] : []),
  ];
  for (const [key = "", was, wanted = "", value = wanted] of settings) {
    if (was !== wanted) yield { what: `${key} from ${was} to ${wanted}`, key, value };
  }
  for (const { slot: key, datastore, sizeGiB } of disks) {
    const was = diskOf(values[key])?.sizeGiB;
    const growth = { datastore, gibibytes: sizeGiB - (was ?? 0), exists: was !== undefined };
    if (was === undefined)
      yield { what: `a new disk of ${sizeGiB} GiB`, key, value: `${datastore}:${sizeGiB},${DISK_OPTIONS}`, growth };
    else if (was < sizeGiB) yield { what: `${key} from ${was} to ${sizeGiB} GiB`, key, value: `${sizeGiB}G`, growth };
  }
}

export const REPLACE = "remove the host from the stack file in one run, and add it again in the next";

type Fixed = readonly [where: string, wanted?: string | number, was?: string | number, byHand?: string];

/** Hardware that the stack file does not name may have been added by hand, and is left alone. */
function* fixedHardware(host: VmHost, proxmox: Proxmox, config: VmConfig): Iterable<Fixed> {
  const { name, vm } = host;
  const own = `slipway:hosts.${name}.vm`;
  for (const [index, { bridge, vlanId }] of cardsOf(vm).entries()) {
    const card = optionsOf(config.values[`net${index}`], "model");
    const where = (key: "bridge" | "vlanId"): string =>
      index === 0 ? keyOf(host, proxmox, key, vm[key]) : `${own}.networks[${index - 1}].${key}`;
    const byHand = card.bridge === undefined ? `add it as net${index}` : "change its card";
    if (index === 0) yield [`${own}.macAddress`, vm.macAddress, (card.virtio ?? card.macaddr)?.toUpperCase(), byHand];
    yield [where("bridge"), bridge, card.bridge, byHand];
    if (card.bridge !== undefined) yield [where("vlanId"), vlanId, card.tag && Number(card.tag), byHand];
  }
  const mapped = numbered(config, "hostpci").flatMap(([, device]) => optionsOf(device, "host").mapping ?? []);
  const count = (names: readonly string[], one: string): number => names.filter((each) => each === one).length;
  if (vm.pciDevices.some((device) => count(mapped, device) < count(vm.pciDevices, device))) {
    yield [`${own}.pciDevices`, vm.pciDevices.join(", "), mapped.join(", ") || undefined, "add the device"];
  }
  if (vm.machine) yield [`${own}.machine`, vm.machine, machineOf(config), "change it"];
  if (vm.bios) yield [`${own}.bios`, vm.bios, config.values.bios ?? "seabios", "change it"];
}

/** What Slipway will not do to a VM, since it would replace it, cut it off or lose a disk. */
export function* refusedChanges(host: VmHost, proxmox: Proxmox, { vmid, node, config }: Guest): Iterable<Problem> {
  const { name, vm } = host;
  const own = `slipway:hosts.${name}.vm`;
  const fixed: Fixed[] = [
    [`${own}.vmId`, vm.vmId, vmid],
    [`${own}.node`, vm.node ?? node, node, "migrate it"],
    ...(config ? fixedHardware(host, proxmox, config) : []),
  ];
  for (const [where, wanted, was, byHand] of fixed) {
    if (wanted === was) continue;
    const what = `it is ${wanted ?? "not set"}, but the VM of ${name} has ${was ?? "none"}`;
    yield { where, what, fix: `Put the old value back, or ${byHand ? `${byHand} in Proxmox first` : REPLACE}` };
  }

  const { disks } = shapeOf(vm);
  for (const [slot, text] of Object.entries(config?.values ?? {})) {
    const was = slot === SYSTEM_SLOT || /^virtio\d/.test(slot) ? diskOf(text) : undefined;
    if (was === undefined) continue;
    const wanted = disks.find((disk) => disk.slot === slot);
    const where = `${own}.${slot === SYSTEM_SLOT ? "diskGiB" : "disks"}`;
    const disk = `its disk ${slot} of ${was.sizeGiB} GiB`;
    if (wanted === undefined) {
      yield { where, what: `this would drop ${disk}`, fix: "List the disk again, or detach it in Proxmox first" };
    } else if (wanted.sizeGiB < Math.floor(was.sizeGiB)) {
      const what = `it is ${wanted.sizeGiB}, but ${disk} cannot shrink`;
      yield { where, what, fix: `Give ${Math.floor(was.sizeGiB)} or more, or ${REPLACE}` };
    } else if (wanted.datastore !== was.datastore) {
      const what = `${disk} is on ${was.datastore}, not on ${wanted.datastore}`;
      yield { where: name, what, fix: "Put the old datastore back, or move the disk in Proxmox first" };
    }
  }
}

/** Compares a VM that exists with what the stack file wants of it. */
import type { Problem, Proxmox, Vm, VmHost } from "../config";
import { diskOf, optionsOf, type Guest, type VmConfig } from "./proxmox-facts";

export interface Disk {
  readonly slot: string;
  readonly datastore: string;
  readonly sizeGiB: number;
}

/** What can change while a VM runs. */
export interface Shape extends Pick<Vm, "cores" | "cpuType"> {
  readonly memoryMiB: number;
  readonly disks: readonly Disk[];
  readonly tags: readonly string[];
}

export type Change = { readonly what: string; readonly key: string; readonly value: string } & {
  /** Set for a disk: how much more of which store it takes, and whether it is there already. */
  readonly growth?: { readonly datastore: string; readonly gibibytes: number; readonly exists: boolean };
};

export const SYSTEM_SLOT = "scsi0";

/** Further disks are on the virtio bus, since Proxmox's CSI driver attaches volumes to the SCSI one. */
export function shapeOf({ cores, cpuType, memoryGiB, diskGiB, disks }: Vm, { datastore, tags }: Proxmox): Shape {
  const further = disks.map((disk, index) => ({
    slot: `virtio${index}`,
    datastore: disk.datastore ?? datastore,
    sizeGiB: disk.sizeGiB,
  }));
  return {
    cores,
    cpuType,
    tags,
    memoryMiB: Math.round(memoryGiB * 1024),
    disks: [{ slot: SYSTEM_SLOT, datastore, sizeGiB: diskGiB }, ...further],
  };
}

export function* changesTo({ values }: VmConfig, { cores, cpuType, memoryMiB, tags, disks }: Shape): Iterable<Change> {
  const { cputype = "kvm64", ...cpuOptions } = optionsOf(values.cpu, "cputype");
  const cpu = [cpuType, ...Object.entries(cpuOptions).map((option) => option.join("="))].join(",");
  const settings = [
    ["cores", values.cores ?? "1", String(cores)],
    ["cpu", cputype, cpuType, cpu],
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
      yield { what: `a new disk of ${sizeGiB} GiB`, key, value: `${datastore}:${sizeGiB},discard=on`, growth };
    else if (was < sizeGiB) yield { what: `${key} from ${was} to ${sizeGiB} GiB`, key, value: `${sizeGiB}G`, growth };
  }
}

export const REPLACE = "remove the host from the stack file in one run, and add it again in the next";

/** What Slipway will not do to a VM, since it would replace it, cut it off or lose a disk. */
export function* refusedChanges(
  { name, vm }: VmHost,
  proxmox: Proxmox,
  { vmid, node, config }: Guest,
): Iterable<Problem> {
  const own = `slipway:hosts.${name}.vm`;
  const card = optionsOf(config?.values.net0, "model");
  const fixed = [
    [`${own}.vmId`, vm.vmId, vmid, undefined],
    [`${own}.node`, vm.node ?? node, node, "migrate it"],
    ...(config
      ? ([
          [`${own}.macAddress`, vm.macAddress, (card.virtio ?? card.macaddr)?.toUpperCase(), "change its card"],
          ["slipway:machines.bridge", proxmox.bridge, card.bridge, "change its card"],
          ["slipway:machines.vlanId", proxmox.vlanId, card.tag && Number(card.tag), "change its card"],
        ] as const)
      : []),
  ] as const;
  for (const [where, wanted, was, byHand] of fixed) {
    if (wanted === was) continue;
    const what = `it is ${wanted ?? "not set"}, but the VM of ${name} has ${was ?? "none"}`;
    yield { where, what, fix: `Put the old value back, or ${byHand ? `${byHand} in Proxmox first` : REPLACE}` };
  }

  const { disks } = shapeOf(vm, proxmox);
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

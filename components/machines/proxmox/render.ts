/** A new VM's settings, as Proxmox's API takes them. */
import type { Proxmox, Site, VmHost } from "../../../core/config";
import { prefixLength } from "../../../core/config/addresses";
import { getsGuestAgent } from "../../../core/config/machines";
import { publicKeyOf } from "../../../core/inspect/login";
import type { Values } from "../../../core/inspect/proxmox-api";
import { machineOf, optionsText, type VmConfig } from "../../../core/plan/proxmox-facts";
import { CD_SLOT, SYSTEM_SLOT, cardsOf } from "../../../core/plan/vm-changes";
import { filePrefix } from "../../../core/plan/vm-images";
import type { PlannedVm, VmPlan } from "../../../core/plan/vms";
import type { TuneOrder } from "./actions";
import type { MakeOrder } from "./make";

export interface ProxmoxVMsArgs {
  readonly cluster: Site;
  readonly proxmox: Proxmox;
  readonly clusterId: string;
  readonly plan: VmPlan;
}

const numberedAs = (word: string, values: readonly (string | undefined)[]): Values =>
  Object.fromEntries(values.map((value, index) => [`${word}${index}`, value]));

/** A clone loses its template's CD drives, and keeps its disks. */
function freeScsiSlot(template?: VmConfig): string {
  let index = 1;
  while (template?.values[`scsi${index}`]?.includes("media=cdrom") === false) index++;
  return `scsi${index}`;
}

/** Only cloud-init's built-in fields, since a snippet would take SSH to the Proxmox node. */
function cloudInit({ network }: Site, { sshKeys }: Proxmox, { address, ssh, vm }: VmHost): Values {
  const first = optionsText(`ip=${address}/${prefixLength(network.subnet ?? "")}`, { gw: network.gateway });
  const keys = new Set([publicKeyOf(ssh), ...sshKeys]);
  return {
    ...numberedAs("ipconfig", [first, ...vm.networks.map((card) => card.address && `ip=${card.address}`)]),
    nameserver: network.dns.join(" ") || undefined,
    searchdomain: network.searchDomain,
    ciuser: ssh.user,
    sshkeys: encodeURIComponent([...keys].join("\n")),
    ciupgrade: 0,
  };
}

/**
 * All but the disks and the tags.
 * @param template Its machine type and firmware stay, unless the host needs others.
 */
export function vmSettings(cluster: Site, proxmox: Proxmox, { host, shape }: PlannedVm, template?: VmConfig): Values {
  const { vm } = host;
  const hasDevices = vm.pciDevices.length > 0;
  const machine = vm.machine ?? (hasDevices ? "q35" : undefined);
  const bios = vm.bios ?? (hasDevices ? "ovmf" : undefined);
  const isQ35 = (machine ?? (template && machineOf(template))) === "q35";
  const isUefi = (bios ?? template?.values.bios) === "ovmf";
  const cards = cardsOf(vm).map(({ macAddress, bridge, vlanId: tag, mtu }) =>
    optionsText(`virtio=${macAddress}`, { bridge, tag, mtu }),
  );
  const devices = vm.pciDevices.map((mapping) => optionsText(`mapping=${mapping}`, { pcie: isQ35 ? 1 : undefined }));
  return {
    ...{ cores: shape.cores, sockets: 1, cpu: shape.cpuType, memory: shape.memoryMiB, balloon: 0 },
    ...{ ostype: "l26", onboot: 1, scsihw: "virtio-scsi-single", bios },
    machine: machine === "i440fx" ? "pc" : machine,
    // Secure Boot stays off, since it would refuse iPXE and the unsigned drivers of most GPUs.
    efidisk0: isUefi && !template?.values.efidisk0 ? `${vm.datastore}:1,efitype=4m,pre-enrolled-keys=0` : undefined,
    ...numberedAs("net", cards),
    ...numberedAs("hostpci", devices),
    agent: getsGuestAgent(cluster, vm) ? 1 : undefined,
    // Debian's and Ubuntu's cloud images panic on a grown disk unless the VM has a serial port.
    serial0: "socket",
    boot: `order=${SYSTEM_SLOT}${vm.networkBoot ? ";net0" : ""}`,
    // OVMF boots from the network only if it has a source of random numbers.
    rng0: vm.networkBoot && isUefi ? "source=/dev/urandom" : undefined,
    ...(!vm.networkBoot && {
      ...cloudInit(cluster, proxmox, host),
      // Debian's cloud kernel does not find an IDE drive under q35 or OVMF, and the VM then boots with no address.
      [isQ35 || isUefi ? freeScsiSlot(template) : CD_SLOT]: `${vm.datastore}:cloudinit,media=cdrom`,
    }),
  };
}

export function makeOrderOf(args: ProxmoxVMsArgs, planned: PlannedVm, order: TuneOrder, isoUrl?: string): MakeOrder {
  const { cluster, proxmox, clusterId, plan } = args;
  const { host, node, instanceId, cloneStore } = planned;
  const template = cloneStore && plan.template ? { ...plan.template, cloneStore } : undefined;
  const iso = `${proxmox.imageDatastore}:iso/${filePrefix(clusterId)}${host.name}-${instanceId}.iso`;
  return {
    ...{ ...order, node, instanceId, poolId: proxmox.poolId },
    settings: vmSettings(cluster, proxmox, planned, template?.config),
    image: host.vm.networkBoot ? undefined : plan.images.volumes.get(node),
    template: template && { node: template.node, vmid: template.vmid, cloneStore: template.cloneStore },
    iso: isoUrl === undefined ? undefined : { url: isoUrl, volume: iso },
  };
}

import type { VmLegacyArgs } from "@muhlba91/pulumi-proxmoxve/vmLegacy";
import type * as pulumi from "@pulumi/pulumi";
import type { Site, Proxmox } from "../../../core/config";
import { prefixLength } from "../../../core/config/addresses";
import { publicKeyOf } from "../../../core/inspect/login";
import { ownerTagText, type Guest } from "../../../core/plan/proxmox-facts";
import { SYSTEM_SLOT } from "../../../core/plan/vm-changes";
import type { PlannedVm } from "../../../core/plan/vms";

export interface Origin {
  readonly image?: pulumi.Input<string>;
  readonly template?: Guest;
}

/** Only cloud-init's built-in fields, since a snippet would take SSH to the Proxmox node. */
function initialization(
  { network }: Site,
  { datastore }: Proxmox,
  { host }: PlannedVm,
): VmLegacyArgs["initialization"] {
  return {
    datastoreId: datastore,
    upgrade: false,
    dns: network.dns.length > 0 ? { servers: [...network.dns] } : undefined,
    ipConfigs: [
      { ipv4: { address: `${host.address}/${prefixLength(network.subnet ?? "")}`, gateway: network.gateway } },
    ],
    userAccount: { username: host.ssh.user, keys: [publicKeyOf(host.ssh)] },
  };
}

export function vmArgs(
  cluster: Site,
  proxmox: Proxmox,
  clusterId: string,
  planned: PlannedVm,
  origin: Origin,
): VmLegacyArgs {
  const { host, shape, node, vmId, instanceId } = planned;
  const { image, template } = host.vm.networkBoot ? ({} as Origin) : origin;
  return {
    vmId,
    name: host.name,
    nodeName: node,
    description: `Made by Slipway, which knows it by this line: ${ownerTagText({ clusterId, host: host.name, vmId, instanceId })}`,
    poolId: proxmox.poolId,
    tags: shape.tags.length > 0 ? [...shape.tags] : undefined,
    clone: template && { vmId: template.vmid, nodeName: template.node, datastoreId: proxmox.datastore, full: true },
    cpu: { cores: shape.cores, sockets: 1, type: shape.cpuType },
    memory: { dedicated: shape.memoryMiB },
    scsiHardware: "virtio-scsi-single",
    disks: shape.disks.map(({ slot, datastore, sizeGiB }) => ({
      interface: slot,
      datastoreId: datastore,
      size: sizeGiB,
      discard: "on",
      importFrom: slot === SYSTEM_SLOT ? image : undefined,
    })),
    networkDevices: [
      { model: "virtio", bridge: proxmox.bridge, vlanId: proxmox.vlanId, macAddress: host.vm.macAddress },
    ],
    bootOrders: host.vm.networkBoot ? [SYSTEM_SLOT, "net0"] : [SYSTEM_SLOT],
    initialization: host.vm.networkBoot ? undefined : initialization(cluster, proxmox, planned),
    operatingSystem: { type: "l26" },
    // Debian's and Ubuntu's cloud images panic on a grown disk unless the VM has a serial port.
    serialDevices: [{ device: "socket" }],
    // The provider would wait a quarter of an hour for an agent that most images lack.
    agent: { enabled: false },
    rebootAfterUpdate: false,
    stopOnDestroy: true,
  };
}

/** Makes a VM from the cloud image, from the template or blank, and starts it. */
import { isFree, readConfig } from "../../../core/inspect/proxmox";
import { ProxmoxApi, type Values } from "../../../core/inspect/proxmox-api";
import { diskOf, numbered, optionsOf, optionsText, ownerTagText } from "../../../core/plan/proxmox-facts";
import { CD_SLOT, DISK_OPTIONS, SYSTEM_SLOT, type Disk } from "../../../core/plan/vm-changes";
import { applyShape, vmPath, type TuneOrder } from "./actions";
import { download } from "./images";

interface Template {
  readonly node: string;
  readonly vmid: number;
  readonly cloneStore: string;
}

export interface MakeOrder extends TuneOrder {
  readonly node: string;
  readonly instanceId: string;
  readonly poolId?: string;
  readonly settings: Values;
  /** The volume that its disk is imported from. */
  readonly image?: string;
  readonly template?: Template;
  readonly iso?: { readonly url: string; readonly volume: string };
}

/** The owner tag is there from the first moment, so a run that is killed leaves no VM that nobody owns. */
function identityOf(order: MakeOrder): Values {
  const description = `Made by Slipway, which knows it by this line: ${ownerTagText(order)}`;
  return { name: order.host, description, pool: order.poolId };
}

async function create(api: ProxmoxApi, order: MakeOrder): Promise<void> {
  const { node, vmId, settings, image, iso, shape } = order;
  const { datastore, sizeGiB } = shape.disks[0] as Disk;
  if (iso) await download(api, { node, volume: iso.volume }, iso);
  await api.perform("POST", `nodes/${node}/qemu`, {
    ...{ vmid: vmId, ...identityOf(order), ...settings },
    [SYSTEM_SLOT]: optionsText(`${datastore}:${image ? 0 : sizeGiB},${DISK_OPTIONS}`, { "import-from": image }),
    // The firmware passes over a blank disk, so the ISO boots only until it has installed one.
    ...(iso && { [CD_SLOT]: `${iso.volume},media=cdrom`, boot: `order=${SYSTEM_SLOT};${CD_SLOT}` }),
  });
}

/** A drive on local storage would stop a migration, and the template's cards, addresses and protection are its own. */
async function strip(api: ProxmoxApi, place: { node: string; vmid: number }): Promise<void> {
  const config = await readConfig(api, place);
  const drives = numbered(config, "ide|sata|scsi").filter(([, drive]) => /media=cdrom|cloudinit/.test(drive));
  const keys = [...drives, ...numbered(config, "net|ipconfig")].map(([key]) => key);
  // Proxmox removes no drive from a protected VM.
  await api.perform("POST", `${vmPath(place)}/config`, { protection: 0 });
  if (keys.length > 0) await api.perform("POST", `${vmPath(place)}/config`, { delete: keys.join(",") });
}

/** A migration leaves a disk that is on shared storage where it is. */
async function finishClone(api: ProxmoxApi, { node, vmId: vmid, shape, settings }: MakeOrder): Promise<void> {
  const place = { node, vmid };
  const { datastore } = shape.disks[0] as Disk;
  for (const [disk, text] of numbered(await readConfig(api, place), "scsi|efidisk|tpmstate")) {
    if (diskOf(text)?.datastore === datastore) continue;
    await api.perform("POST", `${vmPath(place)}/move_disk`, { disk, storage: datastore, delete: 1 });
  }
  const { file = "", ...options } = optionsOf((await readConfig(api, place)).values[SYSTEM_SLOT], "file");
  const disk = optionsText(file, { ...options, ...optionsOf(DISK_OPTIONS, "file") });
  await api.perform("POST", `${vmPath(place)}/config`, { ...settings, [SYSTEM_SLOT]: disk });
}

export async function makeVm(order: MakeOrder): Promise<void> {
  const { access, host, node, vmId, shape, template } = order;
  const api = new ProxmoxApi(access);
  // Minutes may have passed since the plan found the ID free.
  if (!(await isFree(api, vmId))) {
    throw new Error(`${host}: someone has just taken the VM ID ${vmId}. Give it a free vm.vmId.`);
  }
  if (template) {
    const values = { newid: vmId, ...identityOf(order), full: 1, storage: template.cloneStore };
    await api.perform("POST", `${vmPath(template)}/clone`, values);
  } else await create(api, order);
  let place = { node: template?.node ?? node, vmid: vmId };
  try {
    if (template) await strip(api, place);
    if (place.node !== node) {
      const values = { target: node, "with-local-disks": 1, targetstorage: shape.disks[0]?.datastore };
      await api.perform("POST", `${vmPath(place)}/migrate`, values);
      place = { node, vmid: vmId };
    }
    if (template) await finishClone(api, order);
    // The tags come only now, since Proxmox 9 checks the right to set them before it has put a new VM in its pool.
    await applyShape(api, vmPath(place), await readConfig(api, place), shape);
  } catch (error) {
    // It has never run, so it holds nothing, and the next run can begin again. The first error is the one to tell.
    await api.perform("DELETE", vmPath(place), { purge: 1 }).catch(() => undefined);
    throw error;
  }
  await api.perform("POST", `${vmPath(place)}/status/start`);
}

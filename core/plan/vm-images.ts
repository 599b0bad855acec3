/** The copies of the cloud image. Their names hold the cluster's ID, so the image store itself tells which there are. */
import type { ImagePlan, PlannedVm, StoredImage, VmPlanInput } from "./vm-plan";

/** What the name of each file that a cluster puts in the image store begins with. */
export const filePrefix = (clusterId: string): string => `slipway-${clusterId.replace(/\W/g, "")}-`;

export const fileNameOf = (volume: string): string => volume.slice(volume.lastIndexOf("/") + 1);

/** A copy is kept once it is there, since publishers delete old images. It is fetched only for a VM that is to be made. */
export function planImages({ proxmox, clusterId, facts }: VmPlanInput, vms: readonly PlannedVm[]): ImagePlan {
  const { image, imageDatastore } = proxmox;
  const prefix = filePrefix(clusterId);
  const stem = image && `${prefix}${image.checksum.slice(0, 12)}`;
  const isCurrent = (volume: string): boolean => stem !== undefined && fileNameOf(volume).startsWith(stem);
  // Ubuntu's .img files are qcow2.
  const format = /\.(raw|vmdk)$/.exec(image?.url ?? "")?.[1] ?? "qcow2";
  const volumes = new Map<string, string>();
  const [downloads, stale] = [new Map<string, StoredImage>(), new Map<string, StoredImage>()];
  for (const { node, images = [], stores = [] } of facts.nodes) {
    const place = stores.some(({ storage, shared }) => storage === imageDatastore && shared) ? "" : node;
    for (const volume of images.filter((each) => fileNameOf(each).startsWith(prefix) && !isCurrent(each))) {
      stale.set(`${place} ${volume}`, { node, volume });
    }
    if (!image || !vms.some((vm) => vm.node === node && !vm.guest && !vm.host.vm.networkBoot)) continue;
    const present = images.find(isCurrent);
    const volume = present ?? `${imageDatastore}:import/${stem}.${format}`;
    volumes.set(node, volume);
    if (present === undefined && !downloads.has(place)) downloads.set(place, { node, volume });
  }
  return { volumes, downloads: [...downloads.values()], stale: [...stale.values()] };
}

/** The files that a cluster keeps in Proxmox's image store: copies of the cloud image, and ISOs. */
import type { CloudImage, ProxmoxAccess } from "../../../core/config";
import { listVolumes, unlessForbidden } from "../../../core/inspect/proxmox";
import { ProxmoxApi } from "../../../core/inspect/proxmox-api";
import type { ProxmoxNode, Store } from "../../../core/plan/proxmox-facts";
import { fileNameOf, filePrefix } from "../../../core/plan/vm-images";
import type { ImagePlan, StoredImage } from "../../../core/plan/vms";

/** The stdin of the files' removal. State holds it, so every later release must read it. */
export interface FilesOrder {
  readonly access: ProxmoxAccess;
  readonly clusterId: string;
}

export interface ImagesOrder extends FilesOrder, Pick<ImagePlan, "downloads" | "stale"> {
  readonly image?: CloudImage;
}

const storePath = ({ node, volume }: StoredImage): string => `nodes/${node}/storage/${volume.split(":")[0]}`;

export async function download(
  api: ProxmoxApi,
  file: StoredImage,
  { url, checksum, algorithm }: Pick<CloudImage, "url"> & Partial<CloudImage>,
): Promise<void> {
  const [, content, filename] = file.volume.split(/[:/]/);
  const values = { url, content, filename, checksum, "checksum-algorithm": algorithm };
  await api.perform("POST", `${storePath(file)}/download-url`, values);
}

export async function deleteFile(api: ProxmoxApi, file: StoredImage): Promise<void> {
  await api.perform("DELETE", `${storePath(file)}/content/${encodeURIComponent(file.volume)}`);
}

export async function updateImages({ access, image, downloads, stale }: ImagesOrder): Promise<void> {
  const api = new ProxmoxApi(access);
  for (const file of stale) await deleteFile(api, file);
  if (image) await Promise.all(downloads.map((file) => download(api, file, image)));
}

/** Every storage is searched, since `imageDatastore` may have named another before. A copy stays where the node is offline, or the token may no longer delete it. */
export async function removeFiles({ access, clusterId }: FilesOrder): Promise<void> {
  const api = new ProxmoxApi(access);
  for (const { node, status } of await api.get<ProxmoxNode[]>("nodes")) {
    if (status !== "online") continue;
    const stores = await api.get<Store[]>(`nodes/${node}/storage`);
    for (const { storage, content } of stores.filter(({ active }) => active)) {
      for (const kind of content.split(",").filter((each) => each === "import" || each === "iso")) {
        const volumes = await listVolumes(api, node, storage, kind);
        const own = volumes.filter((volume) => fileNameOf(volume).startsWith(filePrefix(clusterId)));
        for (const volume of own) await deleteFile(api, { node, volume }).catch(unlessForbidden);
      }
    }
  }
}

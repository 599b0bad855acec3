/** Stands in for the `proxmoxve` plugin, which earlier releases used, with the real one's REST calls and its trust in a VM's ID. */
import { ProxmoxApi } from "../../core/inspect/proxmox-api";
import { PROXMOX_VERSION } from "../../core/supply/upstream";
import { serveProvider, type Kind } from "./provider";

interface Download {
  readonly nodeName: string;
  readonly datastoreId: string;
  readonly contentType: string;
  readonly fileName: string;
  readonly url: string;
  readonly checksum: string;
  readonly checksumAlgorithm: string;
  readonly overwriteUnmanaged?: boolean;
}

interface VmInputs {
  readonly vmId: number;
  readonly nodeName: string;
  readonly name: string;
  readonly description: string;
  readonly poolId?: string;
  readonly tags?: string[];
  readonly clone?: { vmId: number; nodeName: string; datastoreId: string };
  readonly cpu: { cores: number; sockets: number; type: string };
  readonly memory: { dedicated: number };
  readonly disks: { interface: string; datastoreId: string; size: number; discard: string; importFrom?: string }[];
  readonly networkDevices: { model: string; bridge: string; macAddress: string; vlanId?: number }[];
  readonly bootOrders: string[];
  readonly initialization?: {
    datastoreId: string;
    dns?: { servers: string[] };
    ipConfigs: { ipv4: { address: string; gateway?: string } }[];
    userAccount: { username: string; keys: string[] };
  };
}

type Loose = Record<string, string | number | undefined>;

let api: ProxmoxApi;

const given = (values: Loose): Record<string, string | number> =>
  Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string | number] => entry[1] !== undefined),
  );
const joined = (values: Loose): string =>
  Object.entries(given(values))
    .map((pair) => pair.join("="))
    .join(",");

function unless(excuse: RegExp): (error: Error) => void {
  return (error) => {
    if (!excuse.test(error.message)) throw error;
  };
}

const volumeOf = ({ datastoreId, contentType, fileName }: Download): string =>
  `${datastoreId}:${contentType}/${fileName}`;
const storeOf = ({ nodeName, datastoreId }: Download): string => `nodes/${nodeName}/storage/${datastoreId}`;

const file: Kind<Download> = {
  replaces: () => true,
  async create(inputs) {
    const { url, checksum, contentType: content, fileName: filename } = inputs;
    const values = { url, checksum, content, filename, "checksum-algorithm": inputs.checksumAlgorithm };
    const download = (): Promise<void> => api.perform("POST", `${storeOf(inputs)}/download-url`, values);
    await download().catch(async (error: Error) => {
      if (!inputs.overwriteUnmanaged || !error.message.includes("refusing to override")) throw error;
      await file.delete?.(inputs);
      await download();
    });
    return { id: volumeOf(inputs) };
  },
  delete: (state) =>
    api
      .send("DELETE", `${storeOf(state)}/content/${encodeURIComponent(volumeOf(state))}`)
      .catch(unless(/does not exist/)),
};

function settingsOf({
  cpu,
  memory,
  tags,
  bootOrders,
  networkDevices,
  initialization: init,
  disks,
  clone,
}: VmInputs): Loose {
  const cards = networkDevices.map(({ model, bridge, macAddress, vlanId }, index) => [
    `net${index}`,
    joined({ model, bridge, macaddr: macAddress, tag: vlanId }),
  ]);
  const blank = disks
    .slice(clone ? 1 : 0)
    .map(({ interface: slot, datastoreId, size, discard, importFrom }) => [
      slot,
      joined({ file: `${datastoreId}:${importFrom ? 0 : size}`, "import-from": importFrom, discard }),
    ]);
  return {
    ...{ cores: cpu.cores, sockets: cpu.sockets, cpu: joined({ cputype: cpu.type }), memory: memory.dedicated },
    ...{ tags: tags?.join(";"), boot: `order=${bootOrders.join(";")}` },
    ...(Object.fromEntries([...cards, ...blank]) as Loose),
    ...(init && {
      ide2: `file=${init.datastoreId}:cloudinit,media=cdrom`,
      ipconfig0: joined({ ip: init.ipConfigs[0]?.ipv4.address, gw: init.ipConfigs[0]?.ipv4.gateway }),
      nameserver: init.dns?.servers.join(" "),
      ciuser: init.userAccount.username,
      sshkeys: encodeURIComponent(init.userAccount.keys.join("\n")),
    }),
  };
}

const pathOf = ({ nodeName, vmId }: VmInputs): string => `nodes/${nodeName}/qemu/${vmId}`;
const isRunning = async (inputs: VmInputs): Promise<boolean> =>
  (await api.get<{ status: string }>(`${pathOf(inputs)}/status/current`)).status === "running";

const vm: Kind<VmInputs> = {
  replaces: (input) => ["vmId", "nodeName", "clone"].includes(input),
  async create(inputs) {
    const { vmId, nodeName, name, description, poolId: pool, clone, disks } = inputs;
    if (clone) {
      const values = given({ newid: vmId, name, description, pool, full: 1, storage: clone.datastoreId });
      await api.perform("POST", `nodes/${clone.nodeName}/qemu/${clone.vmId}/clone`, values);
      if (clone.nodeName !== nodeName)
        await api.perform("POST", `nodes/${clone.nodeName}/qemu/${vmId}/migrate`, { target: nodeName });
      await api.perform("PUT", `${pathOf(inputs)}/config`, given(settingsOf(inputs)));
    } else {
      const values = given({ vmid: vmId, name, description, pool, ...settingsOf(inputs) });
      await api.perform("POST", `nodes/${nodeName}/qemu`, values).catch(unless(/already exists/));
    }
    for (const disk of disks.filter(({ importFrom }, index) => importFrom ?? (clone && index === 0))) {
      await api.perform("PUT", `${pathOf(inputs)}/resize`, { disk: disk.interface, size: `${disk.size}G` });
    }
    if (!(await isRunning(inputs))) await api.perform("POST", `${pathOf(inputs)}/status/start`);
    return { id: String(vmId) };
  },
  update: () => Promise.reject(new Error("The lab's stand-in does not update a VM, since Slipway never asks for that")),
  async delete(state) {
    if (await isRunning(state)) await api.perform("POST", `${pathOf(state)}/status/stop`);
    await api.perform("DELETE", `${pathOf(state)}/`, { purge: 1 });
  },
};

serveProvider(
  PROXMOX_VERSION,
  { "proxmoxve:download/file:File": file, "proxmoxve:index/vmLegacy:VmLegacy": vm },
  ({ endpoint = "", apiToken = "", insecure }) =>
    (api = new ProxmoxApi({ endpoint, apiToken, insecure: insecure === "true" })),
);

/** The keys of `slipway:machines` and of a host's `vm`. */
import { IPv4 } from "ipaddr.js";
import { z } from "zod";
import { vmHosts, type Cluster, type Role, type Vm } from "./cluster";
import type { Parsed } from "./parse";
import type { Problem } from "./problems";
import { SECRET } from "./secrets";
import { section } from "./sections";
import * as is from "./values";

const MOST_VM_ID = 999_999_999;
/** Proxmox has sixteen places on the bus that they use. */
const MOST_DISKS = 16;
const ROLE_SIZES: Readonly<Record<Role, Pick<Vm, "cores" | "memoryGiB" | "diskGiB">>> = {
  etcd: { cores: 2, memoryGiB: 2, diskGiB: 20 },
  "control-plane": { cores: 2, memoryGiB: 4, diskGiB: 40 },
  worker: { cores: 4, memoryGiB: 8, diskGiB: 60 },
};

const nameOf = (thing: string): is.Value<string> => is.matching(/^\w[\w.-]*$/, `Use the name of ${thing} in Proxmox`);
const datastore = nameOf("a storage");
const gibibytes = is.whole(1, 1_000_000);

const endpoint = is.scalar("Use the server's URL, as in https://pve.example.com:8006", (text) => {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" || url.username || url.password) return undefined;
  // People copy it from the browser's address bar, or from the API's manual.
  return `${url.origin}${url.pathname.replace(/\/(api2\/json\/?)?$/, "")}/`;
});

const apiToken = is.scalar("Write USER@REALM!NAME=SECRET, with the secret that Proxmox showed", (text) =>
  text === SECRET ? text : /^(?:PVEAPIToken=)?([!-~]+@[\w.-]+![\w.-]+=[\w-]+)$/.exec(text)?.[1],
);

const macAddress = is.scalar("Use a unicast MAC address, as in 02:00:00:AB:CD:EF", (text) => {
  const mac = text.toUpperCase().replaceAll("-", ":");
  return /^[\dA-F][02468ACE](:[\dA-F]{2}){5}$/.test(mac) ? mac : undefined;
});

const disk = z.preprocess(
  (input) => (typeof input === "object" ? input : { sizeGiB: input }),
  section({ sizeGiB: gibibytes, datastore: datastore.optional() }),
);

const sizes = {
  cores: is.whole(1, 512).optional(),
  cpuType: nameOf("a CPU type").optional(),
  memoryGiB: is
    .scalar("Use a number of GiB from 1, as in 4 or 2.5", (text) =>
      /^\d{1,5}(\.\d+)?$/.test(text) && Number(text) >= 1 ? Number(text) : undefined,
    )
    .optional(),
  diskGiB: gibibytes.optional(),
  disks: is
    .list(disk)
    .refine((disks) => disks.length <= MOST_DISKS, `Give at most ${MOST_DISKS} disks`)
    .optional(),
  node: nameOf("a node").optional(),
};

export const vmSchema = section({
  ...sizes,
  vmId: is.whole(100, MOST_VM_ID).optional(),
  macAddress: macAddress.optional(),
});

export const machinesSchema = section({
  provider: is.oneOf(["existing", "lab", "proxmox"]).default("existing"),
  endpoint: endpoint.optional(),
  apiToken: apiToken.optional(),
  insecure: is.yesOrNo.default(false),
  nodes: is.list(nameOf("a node")).default([]),
  datastore: datastore.default("local-lvm"),
  imageDatastore: datastore.default("local"),
  bridge: nameOf("a bridge").default("vmbr0"),
  vlanId: is.whole(1, 4094).optional(),
  poolId: is.matching(/^[\w.-]+(\/[\w.-]+)*$/, "Use the name of a pool in Proxmox").optional(),
  tags: is.list(is.matching(/^\w[\w+.-]*$/, "Use letters, digits and _ + . -")).default([]),
  image: section({ url: is.url(["http", "https"]).optional(), sha256: is.sha256.optional() }).optional(),
  template: is.matching(/^\w[\w.-]*$/, "Use a template's VM ID or name").optional(),
  vm: section(sizes).optional(),
}).prefault({});

/**
 * The ID and the MAC address follow from the host's address, so no other host's coming or going moves them.
 * @param offset The host's place in its counted group.
 */
export function vmOf(given: z.output<typeof vmSchema>, roles: readonly Role[], address: string, offset: number): Vm {
  const size = (key: keyof (typeof ROLE_SIZES)[Role]): number =>
    given[key] ?? Math.max(1, ...roles.map((role) => ROLE_SIZES[role][key]));
  const { octets } = IPv4.parse(address);
  const digits = octets.slice(1).reduce((sum, octet) => sum * 1000 + octet);
  const bytes = [2, 0x53, ...octets].map((byte) => byte.toString(16).padStart(2, "0").toUpperCase());
  return {
    vmId: given.vmId === undefined ? 100_000_000 + digits : given.vmId + offset,
    macAddress: given.macAddress ?? bytes.join(":"),
    node: given.node,
    cores: size("cores"),
    cpuType: given.cpuType ?? "x86-64-v2-AES",
    memoryGiB: size("memoryGiB"),
    diskGiB: size("diskGiB"),
    disks: given.disks ?? [],
  };
}

export function resolveMachines({ keys, isBroken }: Parsed): { machines: Cluster["machines"]; problems: Problem[] } {
  const { provider, vm: _, endpoint, apiToken, image, ...rest } = keys.machines;
  const problems: Problem[] = [];
  const add = (key: string, what: string, fix: string): void => {
    if (!isBroken(`machines.${key}`)) problems.push({ where: `slipway:machines.${key}`, what, fix });
  };
  // The lab ignores Proxmox's keys, so that a stack can be rehearsed there.
  if (provider === "existing" && (endpoint ?? apiToken ?? image ?? rest.template ?? keys.machines.vm) !== undefined) {
    add("provider", "it is existing, but Proxmox's keys are set", "Set it to proxmox, or remove them");
  }
  if (provider !== "proxmox") return { machines: { provider }, problems };

  if (endpoint === undefined)
    add("endpoint", "is missing", "Give the server's URL, as in https://pve.example.com:8006");
  if (apiToken === undefined) add("apiToken", "is missing", "Set it with pulumi config set --secret --path");
  if (image !== undefined && rest.template !== undefined) add("template", "it is set, and so is image", "Keep one");
  if (image === undefined && rest.template === undefined && !isBroken("machines.template")) {
    add("image", "is missing", "Give a cloud image's url and sha256, or a template");
  }
  for (const key of ["url", "sha256"] as const) {
    if (image && image[key] === undefined) add(`image.${key}`, "is missing", "Give both url and sha256");
  }
  if (image?.url && /\.(xz|gz|bz2|zst|zip|tar|iso)$/i.test(image.url)) {
    add("image.url", `Proxmox cannot import ${image.url}`, "Use an uncompressed .qcow2, .img, .raw or .vmdk");
  }
  return {
    problems,
    machines: {
      ...rest,
      provider,
      endpoint: endpoint ?? "",
      apiToken: apiToken ?? "",
      nodes: [...new Set(rest.nodes)].sort(),
      tags: [...new Set(rest.tags.map((tag) => tag.toLowerCase()))].sort(),
      image: image && { url: image.url ?? "", sha256: image.sha256 ?? "" },
    },
  };
}

export function* vmProblems(cluster: Cluster): Iterable<Problem> {
  const holders = new Map<string | number, { name: string; address: string }>();
  for (const { name, address, vm } of vmHosts(cluster)) {
    const where = `slipway:hosts.${name}.vm`;
    if (vm.vmId > MOST_VM_ID) yield { where: `${where}.vmId`, what: `${vm.vmId} is too high`, fix: "Start lower" };
    for (const key of ["vmId", "macAddress"] as const) {
      const holder = holders.get(vm[key]);
      // A shared address is reported already.
      if (holder !== undefined && holder.address !== address) {
        yield { where: `${where}.${key}`, what: `${holder.name} has ${vm[key]} too`, fix: "Give each host its own" };
      }
      holders.set(vm[key], { name, address });
    }
  }
}

export function hasOwnKey({ ssh }: Cluster["hosts"][number]): boolean {
  return (ssh.privateKey ?? ssh.privateKeyFile) !== undefined;
}

/** Gives each VM the account that cloud-init makes, and Slipway's key wherever the stack names none. */
export function withVmLogins(cluster: Cluster, madeKey?: string): Cluster {
  const hosts = cluster.hosts.map((host) =>
    host.vm
      ? {
          ...host,
          ssh: { ...host.ssh, user: host.ssh.user ?? "slipway", madeKey: hasOwnKey(host) ? undefined : madeKey },
        }
      : host,
  );
  return { ...cluster, hosts };
}

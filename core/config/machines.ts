/** Gives each host its VM, from `slipway:machines` and the host's own `vm`. */
import { IPv4 } from "ipaddr.js";
import type { z } from "zod";
import { addressAfter, broadcastAddress, networkAddress, overlap } from "./addresses";
import { vmHosts, type Host, type Login, type NetworkCard, type Role, type Site, type Vm } from "./cluster";
import { MOST_VM_ID, type vmSchema } from "./machines-schema";
import type { Parsed } from "./parse";
import type { Problem } from "./problems";

export type Size = Pick<Vm, "cores" | "memoryGiB" | "diskGiB">;
const ROLE_SIZES: Readonly<Partial<Record<Role, Size>>> = {
  etcd: { cores: 2, memoryGiB: 2, diskGiB: 20 },
  "control-plane": { cores: 2, memoryGiB: 4, diskGiB: 40 },
  worker: { cores: 4, memoryGiB: 8, diskGiB: 60 },
};
/** But for the bastion's and the infra nodes', these are the least that OpenShift supports. */
export const OPENSHIFT_SIZES: Readonly<Partial<Record<Role, Size>>> = {
  bastion: { cores: 2, memoryGiB: 4, diskGiB: 40 },
  bootstrap: { cores: 4, memoryGiB: 16, diskGiB: 100 },
  "control-plane": { cores: 4, memoryGiB: 16, diskGiB: 100 },
  worker: { cores: 2, memoryGiB: 8, diskGiB: 100 },
  infra: { cores: 4, memoryGiB: 16, diskGiB: 100 },
};

/** udev names it after its slot, while `/dev/sda` may be another disk at each boot. */
export const VM_SYSTEM_DISK = "/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_drive-scsi0";

function macAddressOf(address: string, card: number): string {
  const bytes = [2, 0x53 + card, ...IPv4.parse(address).octets];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0").toUpperCase()).join(":");
}

/**
 * The ID and the MAC address follow from the host's address, so no other host's coming or going moves them.
 * @param offset The host's place in its counted group.
 */
export function vmOf(
  given: z.output<typeof vmSchema> & Pick<Vm, "datastore" | "bridge" | "tags">,
  roles: readonly Role[],
  address: string,
  offset: number,
  isOpenShift = false,
): Vm {
  const size = (key: keyof Size): number =>
    given[key] ?? Math.max(1, ...roles.map((role) => (isOpenShift ? OPENSHIFT_SIZES : ROLE_SIZES)[role]?.[key] ?? 1));
  const { octets } = IPv4.parse(address);
  const digits = octets.slice(1).reduce((sum, octet) => sum * 1000 + octet);
  const { datastore, bridge, vlanId, machine, bios, guestAgent, networks = [], pciDevices = [] } = given;
  return {
    vmId: given.vmId === undefined ? 100_000_000 + digits : given.vmId + offset,
    macAddress: given.macAddress ?? macAddressOf(address, 0),
    ...{ datastore, bridge, machine, bios, guestAgent, pciDevices },
    vlanId: vlanId === "none" ? undefined : vlanId,
    tags: [...new Set(given.tags.map((tag) => tag.toLowerCase()))].sort(),
    networks: networks.map((card, index) => ({
      ...card,
      macAddress: macAddressOf(address, index + 1),
      address: card.address?.replace(/^[^/]+/, (first) => addressAfter(first, offset) ?? first),
    })),
    node: given.node,
    cores: size("cores"),
    cpuType: given.cpuType ?? (isOpenShift ? "host" : "x86-64-v2-AES"),
    memoryGiB: size("memoryGiB"),
    diskGiB: size("diskGiB"),
    disks: given.disks ?? [],
    ...(isOpenShift && !roles.includes("bastion") && { networkBoot: true }),
  };
}

export function resolveMachines({ keys, isBroken }: Parsed): { machines: Site["machines"]; problems: Problem[] } {
  const { provider, vm: _, tags: __, endpoint, apiToken, image, ...rest } = keys.machines;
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
    add("image", "is missing", "Give a cloud image's url and its sha512 or sha256, or a template");
  }
  const checksum = image?.sha512 ?? image?.sha256;
  if (image && image.url === undefined) add("image.url", "is missing", "Give the cloud image's URL");
  if (image && checksum === undefined && !isBroken("machines.image.sha256")) {
    add("image.sha512", "is missing", "Give the sum that the image's publisher lists, here or as sha256");
  }
  if (image?.sha256 && image.sha512) add("image.sha256", "it is set, and so is sha512", "Keep one");
  if (rest.ca !== undefined && rest.insecure) add("insecure", "it is true, so ca would not be used", "Remove it");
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
      image: image && { url: image.url ?? "", checksum: checksum ?? "", algorithm: image.sha512 ? "sha512" : "sha256" },
    },
  };
}

/** Why a further card cannot have its address. */
function cardProblem({ network }: Site, vm: Vm, { address: given }: NetworkCard): Omit<Problem, "where"> | undefined {
  if (given === undefined) return undefined;
  if (vm.networkBoot) return { what: `it is ${given}, but CoreOS has no cloud-init to set it`, fix: "Remove it" };
  const address = given.replace(/\/.*/, "");
  if (network.subnet !== undefined && overlap(given, network.subnet)) {
    return { what: `${given} overlaps network.subnet ${network.subnet}`, fix: "Give the card a subnet of its own" };
  }
  return [networkAddress(given), broadcastAddress(given)].includes(address)
    ? { what: `${given} is no host address in its subnet`, fix: "Start lower" }
    : undefined;
}

function* cardProblems(cluster: Site): Iterable<Problem> {
  const holders = new Map<string, string>();
  for (const { name, vm } of vmHosts(cluster)) {
    for (const [index, card] of vm.networks.entries()) {
      const where = `slipway:hosts.${name}.vm.networks[${index}].address`;
      const problem = cardProblem(cluster, vm, card);
      if (problem) yield { where, ...problem };
      if (card.address === undefined) continue;
      const key = `${card.bridge} ${card.vlanId} ${card.address.replace(/\/.*/, "")}`;
      if (holders.has(key))
        yield { where, what: `${holders.get(key)} has ${card.address} too`, fix: "Give each its own" };
      holders.set(key, name);
    }
  }
}

export function* vmProblems(cluster: Site): Iterable<Problem> {
  yield* cardProblems(cluster);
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

/** A site with a bundle or a package repository of its own may lack the agent's package, and Proxmox waits in vain for an agent that never runs. */
export function getsGuestAgent({ downloads }: Site, vm: Vm): boolean {
  return vm.guestAgent ?? (!vm.networkBoot && (downloads.bundle ?? downloads.packages) === undefined);
}

export function hasOwnKey({ ssh }: Host): boolean {
  return (ssh.privateKey ?? ssh.privateKeyFile) !== undefined;
}

/** Gives each VM the account that cloud-init or Ignition makes, and Slipway's key wherever the stack names none. */
export function withVmLogins<C extends Site>(cluster: C, madeKey?: string): C {
  const loginOf = (host: Host): Login => {
    const { ssh } = host;
    if (host.installDisk !== undefined) return { address: ssh.address, jump: ssh.jump, user: "core", madeKey };
    return host.vm ? { ...ssh, user: ssh.user ?? "slipway", madeKey: hasOwnKey(host) ? undefined : madeKey } : ssh;
  };
  const hosts = cluster.hosts.map((host) => ({ ...host, ssh: loginOf(host) }));
  return { ...cluster, hosts };
}

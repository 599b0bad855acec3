/** Gives each host its VM, from `slipway:machines` and the host's own `vm`. */
import { IPv4 } from "ipaddr.js";
import type { z } from "zod";
import { vmHosts, type Host, type Login, type Role, type Site, type Vm } from "./cluster";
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

/**
 * The ID and the MAC address follow from the host's address, so no other host's coming or going moves them.
 * @param offset The host's place in its counted group.
 */
export function vmOf(
  given: z.output<typeof vmSchema>,
  roles: readonly Role[],
  address: string,
  offset: number,
  isOpenShift = false,
): Vm {
  const size = (key: keyof Size): number =>
    given[key] ?? Math.max(1, ...roles.map((role) => (isOpenShift ? OPENSHIFT_SIZES : ROLE_SIZES)[role]?.[key] ?? 1));
  const { octets } = IPv4.parse(address);
  const digits = octets.slice(1).reduce((sum, octet) => sum * 1000 + octet);
  const bytes = [2, 0x53, ...octets].map((byte) => byte.toString(16).padStart(2, "0").toUpperCase());
  return {
    vmId: given.vmId === undefined ? 100_000_000 + digits : given.vmId + offset,
    macAddress: given.macAddress ?? bytes.join(":"),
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

export function* vmProblems(cluster: Site): Iterable<Problem> {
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

import { addressAfter, canBeHost } from "./addresses";
import { ALL_ROLES, OPENSHIFT_ROLES, ROLES, type Host, type Login, type Role } from "./cluster";
import { hostSettingProblems } from "./host-setting-rules";
import { hostSettingsOf } from "./host-settings";
import { VM_SYSTEM_DISK, vmOf } from "./machines";
import { overlay } from "./overlay";
import type { Parsed } from "./parse";
import { refuse, type Problem } from "./problems";
import { MOST_HOSTS, type StackKeys } from "./schema";

type Entry = StackKeys["hosts"][string];
type Ssh = StackKeys["ssh"];

/** A host that names its own key or password inherits none, or the stack's key would be tried in its place. */
function inherit<T extends Omit<Ssh, "jump" | "sudoPassword">>(shared: T | undefined, own: T | undefined): Partial<T> {
  const hasOwn = (own?.privateKey ?? own?.privateKeyFile ?? own?.password) !== undefined;
  const cleared = hasOwn ? { privateKey: undefined, privateKeyFile: undefined, password: undefined } : {};
  return { ...shared, ...cleared, ...own } as Partial<T>;
}

function loginOf(shared: Ssh, own: Ssh, address: string): Login {
  const jump = inherit(shared.jump, own.jump);
  return {
    ...inherit(shared, own),
    address: own.address ?? address,
    jump: jump.address === undefined ? undefined : { ...jump, address: jump.address },
  };
}

function entryProblems(name: string, entry: Entry, { keys, isBroken }: Parsed): Problem[] {
  const problems: Problem[] = [];
  const add = (key: string, what: string, fix: string): void => {
    if (!isBroken(`hosts.${name}.${key}`)) problems.push({ where: `slipway:hosts.${name}.${key}`, what, fix });
  };
  if (entry.address === undefined) add("address", "is missing", "Give the host's IPv4 address");
  const roles: readonly Role[] = keys.openshift ? OPENSHIFT_ROLES : ROLES;
  if (!entry.roles?.length) add("roles", "is missing", `Give one or more of ${roles.join(", ")}`);
  const platform = keys.openshift ? "OpenShift" : "Kubernetes";
  for (const role of entry.roles?.filter((given) => !roles.includes(given)) ?? []) {
    add("roles", `${platform} has no role ${role}`, `Use ${roles.join(", ")}`);
  }
  const { files, packages, sysctls, modules, ntpServers } = entry;
  const foreign = keys.openshift
    ? {
        labels: entry.labels,
        taints: entry.taints,
        dataDir: entry.dataDir,
        kubelet: { ...entry.kubelet.config, ...entry.kubelet.extraArgs },
        files,
        packages,
        sysctls,
        modules,
        ntpServers,
      }
    : { macAddress: entry.macAddress, installDisk: entry.installDisk, interface: entry.interface };
  for (const [key, value = {}] of Object.entries(foreign)) {
    if (Object.keys(value).length > 0) add(key, `a host of ${platform} does not take it`, "Remove it");
  }
  for (const number of entry.skip.filter((skipped) => skipped > (entry.count ?? 0))) {
    if (!isBroken(`hosts.${name}.count`)) add("skip", `the group has no host ${number}`, "Remove it, or raise count");
  }
  if (entry.count !== undefined && `${name}-${entry.count}`.length > 63) {
    add("count", `${name}-${entry.count} is longer than 63 characters`, "Shorten the group's name");
  }
  for (const key of ["address", "hostKey"] as const) {
    if ((entry.count ?? 1) > 1 && entry.ssh[key] !== undefined) {
      add(`ssh.${key}`, `"${entry.ssh[key]}" cannot serve ${entry.count} hosts`, "Spell the group out, host by host");
    }
  }
  if (entry.vm && (entry.existing || (keys.machines.provider === "existing" && !isBroken("machines.provider")))) {
    add("vm", "it is set, but the host exists already", "Remove it, or let machines.provider: proxmox make the host");
  }
  if (entry.ssh.jump && (entry.ssh.jump.address ?? keys.ssh.jump?.address) === undefined) {
    add("ssh.jump.address", "is missing", "Give the jump host's address");
  }
  const last = entry.address === undefined ? undefined : addressAfter(entry.address, (entry.count ?? 1) - 1);
  if (entry.address !== undefined && (last === undefined || !canBeHost(last))) {
    add("count", `${entry.count} addresses from ${entry.address} run out of host addresses`, "Start lower");
  }
  return [...problems, ...hostSettingProblems(`hosts.${name}`, entry)];
}

function hostsOf(name: string, entry: Entry, keys: StackKeys, roles: readonly Role[]): Host[] {
  const numbers = Array.from({ length: entry.count ?? 1 }, (_, index) => index + 1);
  const isVm = keys.machines.provider === "proxmox" && !entry.existing;
  const isCoreOs = keys.openshift !== undefined && !roles.includes("bastion");
  const { datastore, bridge, vlanId, tags, vm: shared } = keys.machines;
  const given = {
    ...{ datastore, bridge, vlanId, ...shared, macAddress: entry.macAddress, ...entry.vm },
    tags: [...tags, ...(entry.vm?.tags ?? [])],
  };
  return numbers.flatMap((number) => {
    const address = entry.address === undefined ? undefined : addressAfter(entry.address, number - 1);
    if (address === undefined || entry.skip.includes(number)) return [];
    const vm = isVm ? vmOf(given, roles, address, number - 1, keys.openshift !== undefined) : undefined;
    return {
      name: entry.count === undefined ? name : `${name}-${number}`,
      address,
      roles,
      labels: entry.labels,
      taints: entry.taints,
      dataDir: entry.dataDir,
      ssh: loginOf(keys.ssh, entry.ssh, address),
      kubeletConfig: overlay(keys.kubernetes.kubelet.config, entry.kubelet.config),
      kubeletArgs: { ...keys.kubernetes.kubelet.extraArgs, ...entry.kubelet.extraArgs },
      settings: hostSettingsOf(keys.host, entry),
      vm,
      ...(isCoreOs && {
        macAddress: vm?.macAddress ?? entry.macAddress,
        installDisk: entry.installDisk ?? (vm && VM_SYSTEM_DISK),
        interface: entry.interface,
      }),
    };
  });
}

/** Spells groups out, and gives etcd to the control planes when nobody else has it. */
export function resolveHosts(parsed: Parsed): { hosts: Host[]; problems: Problem[] } {
  const { keys } = parsed;
  const entries = Object.entries(keys.hosts);
  const total = entries.reduce((sum, [, entry]) => sum + (entry.count ?? 1) - new Set(entry.skip).size, 0);
  if (total > MOST_HOSTS) refuse("slipway:hosts", `it has ${total} hosts`, `A stack holds at most ${MOST_HOSTS}`);

  const etcdIsPlaced =
    (keys.openshift ?? keys.etcd.external) !== undefined || entries.some(([, entry]) => entry.roles?.includes("etcd"));
  const hosts = entries.flatMap(([name, entry]) => {
    const given = new Set(entry.roles);
    if (!etcdIsPlaced && given.has("control-plane")) given.add("etcd");
    return hostsOf(
      name,
      entry,
      keys,
      ALL_ROLES.filter((role) => given.has(role)),
    );
  });
  return {
    hosts: hosts.sort((one, other) => (one.name < other.name ? -1 : 1)),
    problems: [
      ...hostSettingProblems("host", keys.host),
      ...entries.flatMap(([name, entry]) => entryProblems(name, entry, parsed)),
    ],
  };
}

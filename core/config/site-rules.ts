/** The rules on machines, whatever runs on them. */
import { broadcastAddress, contains, networkAddress } from "./addresses";
import type { Site } from "./cluster";
import { vmProblems } from "./machines";
import { keyProblem as problem, type Problem, type IsBroken } from "./problems";

function* distinctHosts({ hosts }: Site, virtualIp?: string): Iterable<Problem> {
  const byAddress = new Map<string, string>();
  const names = new Set<string>();
  for (const { name, address } of hosts) {
    const holder = byAddress.get(address);
    if (holder !== undefined) {
      yield problem(`hosts.${name}.address`, `${address} is also the address of ${holder}`, "Give each host its own");
    }
    if (names.has(name))
      yield problem(`hosts.${name}`, "a counted group also makes this name", "Rename it, or skip it in the group");
    byAddress.set(address, name);
    names.add(name);
  }
  if (virtualIp !== undefined && byAddress.has(virtualIp)) {
    const what = `${virtualIp} is the address of ${byAddress.get(virtualIp)}`;
    yield problem("kubernetes.endpoint.virtualIp", what, "Use a spare address in the control planes' subnet");
  }
}

function* machineNetwork(
  { hosts, network, machines }: Site,
  isBroken: IsBroken,
  virtualIp?: string,
): Iterable<Problem> {
  const { subnet, gateway } = network;
  if (subnet === undefined) {
    if (machines.provider === "existing" || isBroken("network.subnet")) return;
    yield problem(
      "network.subnet",
      "is missing, and new machines need it",
      "Give the hosts' subnet, as in 10.0.0.0/24",
    );
    return;
  }
  const placed: (readonly [string, string | undefined])[] = [
    ["network.gateway", gateway],
    ["kubernetes.endpoint.virtualIp", virtualIp],
    ...hosts
      .filter((host) => machines.provider !== "proxmox" || host.vm || host.macAddress)
      .map((host) => [`hosts.${host.name}.address`, host.address] as const),
  ];
  for (const [key, address] of placed) {
    if (address === undefined) continue;
    if (!contains(subnet, address) || [networkAddress(subnet), broadcastAddress(subnet)].includes(address)) {
      yield problem(
        key,
        `${address} is no host address in network.subnet ${subnet}`,
        "Change the address or the subnet",
      );
    } else if (address === gateway && key !== "network.gateway") {
      yield problem(key, `${address} is the gateway`, "Use another address");
    }
  }
}

function* logins({ hosts }: Site): Iterable<Problem> {
  const hops = hosts.flatMap((host) => [host.ssh, host.ssh.jump].map((hop) => ({ host, hop })));
  const both = hops.find(({ hop }) => hop?.privateKey !== undefined && hop.privateKeyFile !== undefined);
  if (both) yield problem("ssh", `${both.host.name} gets both privateKey and privateKeyFile`, "Keep one");
}

export function siteProblems(site: Site, isBroken: IsBroken, virtualIp?: string): Problem[] {
  return [
    ...distinctHosts(site, virtualIp),
    ...machineNetwork(site, isBroken, virtualIp),
    ...vmProblems(site),
    ...logins(site),
  ];
}

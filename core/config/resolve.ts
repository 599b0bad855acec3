import type { Cluster } from "./cluster";
import { admissionPluginName } from "./flags";
import { resolveHosts } from "./hosts";
import { resolveMachines } from "./machines";
import type { Parsed } from "./parse";
import type { Problem } from "./problems";

type Complete<T> = { [Key in keyof T]-?: Exclude<T[Key], undefined> };

/** Makes a `Cluster` of the parsed keys. It is only whole when there are no problems. */
export function resolveCluster(parsed: Parsed): { cluster: Cluster; problems: Problem[] } {
  const { keys, isBroken } = parsed;
  const { hosts, problems } = resolveHosts(parsed);
  const missing = (key: string, fix: string): void => {
    if (!isBroken(key)) problems.push({ where: `slipway:${key}`, what: "is missing", fix });
  };
  const complete = <T extends object>(
    key: string,
    value: T | undefined,
    names: (keyof T & string)[],
  ): Complete<T> | undefined => {
    if (value === undefined) return undefined;
    const absent = names.filter((name) => value[name] === undefined);
    for (const name of absent) missing(`${key}.${name}`, `Give all of ${names.join(", ")}`);
    return absent.length === 0 ? (value as Complete<T>) : undefined;
  };

  if (Object.keys(keys.hosts).length === 0) missing("hosts", "List each host with its address and roles");
  if (keys.kubernetes.version === undefined) missing("kubernetes.version", 'Choose one, as in "1.34.3"');
  if (keys.ssh.jump && keys.ssh.jump.address === undefined && hosts.some((host) => !host.ssh.jump)) {
    missing("ssh.jump.address", "Give the jump host's address");
  }
  for (const key of ["address", "hostKey"] as const) {
    if (keys.ssh[key] === undefined) continue;
    problems.push({
      where: `slipway:ssh.${key}`,
      what: `"${keys.ssh[key]}" would apply to every host`,
      fix: `Move it to slipway:hosts.NAME.ssh.${key}`,
    });
  }

  const machines = resolveMachines(parsed);
  problems.push(...machines.problems);

  // The kubelet's settings have moved into each host.
  const { kubelet: _, apiServer, ...kubernetes } = keys.kubernetes;
  const cluster: Cluster = {
    hosts,
    machines: machines.machines,
    network: keys.network,
    kubernetes: {
      ...kubernetes,
      version: kubernetes.version ?? "",
      apiServer: { ...apiServer, admissionPlugins: apiServer.admissionPlugins.map(admissionPluginName) },
    },
    etcd: {
      ...keys.etcd,
      external: complete("etcd.external", keys.etcd.external, ["endpoints", "ca", "cert", "key"]),
    },
    containerd: keys.containerd,
    downloads: keys.downloads,
    upgrade: keys.upgrade,
    protect: keys.protect,
    pki: {
      ...keys.pki,
      ca: complete("pki.ca", keys.pki.ca, ["cert", "key"]),
      etcdCa: complete("pki.etcdCa", keys.pki.etcdCa, ["cert", "key"]),
      frontProxyCa: complete("pki.frontProxyCa", keys.pki.frontProxyCa, ["cert", "key"]),
    },
  };
  return { cluster, problems };
}

import type { Cluster, Problem } from "../config";
import { VERSION_KEYS, type Versions } from "../config/versions";
import { fixedSettings, type ClusterRecord, type Settled } from "./record";

export function* settingChanges(cluster: Cluster, versions: Versions, settled: Settled): Iterable<Problem> {
  for (const [key, wanted] of Object.entries(fixedSettings(cluster))) {
    const was = settled.settings[key];
    if (was === undefined || was === wanted) continue;
    yield {
      where: `slipway:${key}`,
      what: `it is ${wanted}, but the cluster was built with ${was}`,
      fix: "Put the old value back, or build a new cluster",
    };
  }
  for (const [component, where] of Object.entries(VERSION_KEYS) as [keyof Versions, string][]) {
    const was = settled.versions[component];
    if (was === versions[component]) continue;
    yield {
      where,
      what: `it is ${versions[component]}, but the cluster runs ${was}, and this release cannot upgrade`,
      fix: `Put "${was}" back`,
    };
  }
}

export function* nodeChanges({ hosts }: Cluster, record: ClusterRecord): Iterable<Problem> {
  const byName = new Map(hosts.map((host) => [host.name, host]));
  const byAddress = new Map(hosts.map((host) => [host.address, host]));
  for (const [name, was] of Object.entries(record.nodes)) {
    const where = `slipway:hosts.${name}`;
    const host = byName.get(name);
    if (host === undefined) {
      const heir = byAddress.get(was.address)?.name;
      yield heir === undefined
        ? {
            where,
            what: `it is gone, but this release cannot remove ${was.address} from the cluster`,
            fix: "Put it back",
          }
        : {
            where,
            what: `${was.address} is now called ${heir}, and a node cannot be renamed`,
            fix: `Call it ${name} again`,
          };
      continue;
    }
    if (host.address !== was.address) {
      yield {
        where: `${where}.address`,
        what: `it is ${host.address}, but the node was built on ${was.address}`,
        fix: "Put the old address back",
      };
    }
    if (host.dataDir !== was.dataDir) {
      const what = `it is ${host.dataDir ?? "not set"}, but the node was built with ${was.dataDir ?? "none"}`;
      yield { where: `${where}.dataDir`, what, fix: "Put the old value back" };
    }
    const lost = was.roles.filter(
      (role) => !host.roles.includes(role) && !(role === "worker" && host.roles.includes("control-plane")),
    );
    if (lost.length > 0) {
      yield {
        where: `${where}.roles`,
        what: `it loses ${lost.join(" and ")}, and this release cannot take a role away`,
        fix: "Put the role back",
      };
    }
  }
}

import type { Cluster, Problem, Site } from "../config";
import { allFacts, factsOf, type Inspections } from "./facts";
import { fixedSettings, type ImmutableSettings, type SiteRecord } from "./record";

/** What a cluster was built with whose record is older than the key. */
const ADDED_LATER: Readonly<Record<string, string>> = { "kubernetes.apiServer.encryptionConfig": "not set" };

export function* settingChanges(cluster: Cluster, immutable: ImmutableSettings): Iterable<Problem> {
  for (const [key, wanted] of Object.entries(fixedSettings(cluster))) {
    const was = immutable.settings[key] ?? ADDED_LATER[key];
    const isAuthority = key.startsWith("pki.");
    if (was === undefined || was === wanted || (isAuthority && cluster.pki.generation > immutable.generation)) continue;
    yield {
      where: `slipway:${key}`,
      what: `it is ${wanted}, but the cluster was built with ${was}`,
      fix: `Put the old value back, or ${isAuthority ? "raise slipway:pki.generation" : "build a new cluster"}`,
    };
  }
}

/** For a first run that failed before an API server started. A change of `machines.provider` would make Pulumi delete the machines that the old one made. */
export function providerChanges({ machines }: Site, clusterId: string, inspections: Inspections): Problem[] {
  const made = allFacts(inspections).find(
    ({ ownerFile, machineProvider = machines.provider }) =>
      ownerFile?.clusterId === clusterId && machineProvider !== machines.provider,
  );
  if (made === undefined) return [];
  const what = `it is ${machines.provider}, but ${made.ownerFile?.node} was made with ${made.machineProvider} and would now be deleted`;
  return [{ where: "slipway:machines.provider", what, fix: "Put the old value back, or run pulumi destroy first" }];
}

export function* nodeChanges({ hosts }: Site, record: SiteRecord, inspections: Inspections): Iterable<Problem> {
  const byName = new Map(hosts.map((host) => [host.name, host]));
  const byAddress = new Map(hosts.map((host) => [host.address, host]));
  for (const [name, was] of Object.entries(record.nodes)) {
    const where = `slipway:hosts.${name}`;
    const host = byName.get(name);
    if (host === undefined) {
      // A blank machine on the old address is a replacement.
      const heir = byAddress.get(was.address)?.name;
      if (heir === undefined || factsOf(inspections, heir)?.ownerFile?.node !== name) continue;
      yield {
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
        fix: "Put the old address back, or give a new host a new name",
      };
    }
    if (host.dataDir !== was.dataDir) {
      const what = `it is ${host.dataDir ?? "not set"}, but the node was built with ${was.dataDir ?? "none"}`;
      yield { where: `${where}.dataDir`, what, fix: "Put the old value back" };
    }
  }
}

import type { Host, Problem } from "../config";
import { HOST_FORMAT, type Facts } from "./facts";

/** Why this host is not ours to change, if it is not. */
export function ownershipProblem(host: Host, { ownerFile }: Facts, clusterId: string): Problem | undefined {
  const where = host.name;
  if (ownerFile === undefined) return undefined;
  if (ownerFile.format > HOST_FORMAT) {
    return {
      where,
      what: `its owner file has format ${ownerFile.format}, from a newer Slipway`,
      fix: "Upgrade Slipway",
    };
  }
  if (ownerFile.clusterId !== clusterId) {
    const what = `${host.address} belongs to another cluster, ${ownerFile.clusterId}, as its node ${ownerFile.node}`;
    return { where, what, fix: "Use another host, or destroy that cluster's stack first" };
  }
  if (ownerFile.node !== host.name) {
    return {
      where,
      what: `${host.address} is already the node ${ownerFile.node}, and a node cannot be renamed`,
      fix: `Call it ${ownerFile.node} again`,
    };
  }
  return undefined;
}

export function cloneProblems(seen: readonly { readonly host: Host; readonly facts: Facts }[]): Problem[] {
  const holders = new Map<string, string>();
  return seen.flatMap(({ host, facts: { machineId } }) => {
    const twin = holders.get(machineId);
    if (machineId !== "" && twin === undefined) holders.set(machineId, host.name);
    if (twin === undefined) return [];
    return {
      where: host.name,
      what: `it has the machine ID of ${twin}, ${machineId}, so it is a clone or the same machine`,
      fix: "Empty /etc/machine-id, remove /var/lib/dbus/machine-id, and reboot it",
    };
  });
}

import { withRole, type Cluster, type Host, type Problem } from "../config";
import { factsOf, type Sightings } from "./facts";

export function initialCluster(members: readonly Host[]): string {
  return members.map(({ name, address }) => `${name}=https://${address}:2380`).join(",");
}

/** etcd is founded once. Founding it again would give an empty cluster in the place of the user's. */
export function etcdProblems(cluster: Cluster, sightings: Sightings, founded: boolean): Problem[] {
  const members = withRole(cluster, "etcd");
  return members.flatMap(({ name }): Problem[] => {
    const facts = factsOf(sightings, name);
    if (sightings.get(name)?.state === "unreachable") return [];
    if (founded && !facts?.etcdHasData) {
      const what = "it has no etcd data, but etcd is founded, and this release cannot add a member";
      return [{ where: name, what, fix: "Take the etcd role off a new host, or bring an old member's data back" }];
    }
    if (facts?.etcdHasData && facts.etcdFounders !== undefined && facts.etcdFounders !== initialCluster(members)) {
      return [
        {
          where: name,
          what: `etcd was founded as ${facts.etcdFounders}`,
          fix: "Give the etcd role to exactly those hosts",
        },
      ];
    }
    return [];
  });
}

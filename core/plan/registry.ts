import { refuse, type Applications, type Problem } from "../config";

export interface RegistryNode {
  readonly name: string;
  readonly address: string;
  readonly isWorker: boolean;
}

export interface RegistryPlace {
  /** What comes before an image's path in its name. */
  readonly address: string;
  /** Of an internal one: the node that gives it its address, and that holds a `hostPath`. */
  readonly node?: string;
  readonly warnings: readonly Problem[];
}

/** @param recorded The node of the last run, where it stays, since its data and every image's name are tied to that. */
export function placeRegistry(
  registry: NonNullable<Applications["registry"]>,
  nodes: readonly RegistryNode[],
  recorded?: string,
): RegistryPlace {
  if (registry.type === "external") return { address: registry.host, warnings: [] };
  const asked = "hostPath" in registry.persistence ? registry.persistence.node : undefined;
  const named = nodes.find(({ name }) => name === (asked ?? recorded));
  const node =
    (asked === undefined ? (named ?? nodes.find(({ isWorker }) => isWorker) ?? nodes[0]) : named) ??
    refuse("slipway:registry.persistence.node", `the cluster has no node ${asked ?? "at all"}`, "Use a node's name");
  const what = `it moves from ${recorded} to ${node.name}${"hostPath" in registry.persistence ? ", where it starts empty" : ""}`;
  const moves = recorded !== undefined && recorded !== node.name;
  return {
    address: `${registry.host ?? node.address}:${registry.nodePort}`,
    node: node.name,
    warnings: moves
      ? [{ where: "slipway:registry", what, fix: "The modules' images follow it. See to any of your own" }]
      : [],
  };
}

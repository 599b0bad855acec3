import type { ExternalCluster } from "./any-cluster";
import { nodesOf, type Cluster } from "./cluster";
import type { Parsed } from "./parse";
import { keyProblem as problem, type Problem } from "./problems";

/** bcrypt reads no further. */
const MOST_PASSWORD_BYTES = 72;

function* registryProblems(cluster: Cluster | ExternalCluster, { keys, isBroken }: Parsed): Iterable<Problem> {
  const { registry } = cluster;
  if (registry === undefined || isBroken("registry.type")) return;
  const { persistence = {}, ...given } = keys.registry ?? {};
  const lacks = (key: string, value: unknown): boolean => !value && !isBroken(`registry.${key}`);
  const others = registry.type === "external" ? ["nodePort", "namespace", "image", "persistence"] : ["ca"];
  for (const key of others.filter((other) => other in (keys.registry ?? {}))) {
    yield problem(`registry.${key}`, `an ${registry.type} registry does not take it`, "Remove it, or change type");
  }
  if (registry.type === "external") {
    if (lacks("host", registry.host)) yield problem("registry.host", "is missing", "Give the registry's host");
    if (lacks("user", given.user) !== lacks("password", given.password)) {
      yield problem("registry", "it has only one of user and password", "Give both");
    }
    return;
  }

  if (lacks("password", registry.password)) {
    yield problem("registry.password", "is missing", "Set it with pulumi config set --secret --path");
  } else if (Buffer.byteLength(registry.password) > MOST_PASSWORD_BYTES) {
    yield problem("registry.password", `it is over ${MOST_PASSWORD_BYTES} bytes`, "Shorten it");
  }
  if (/[:/]/.test(registry.host ?? "")) {
    yield problem("registry.host", `${registry.host} has a port or a path`, "Give only a name that leads to the nodes");
  }
  const kinds = ["hostPath", "storageClass", "existingClaim"].filter((kind) => kind in persistence);
  if (kinds.length > 1) yield problem("registry.persistence", `it has ${kinds.join(" and ")}`, "Keep one");
  if (lacks("persistence.size", persistence.size) !== lacks("persistence.storageClass", persistence.storageClass)) {
    yield problem("registry.persistence", "it has only one of storageClass and size", "Give both");
  }
  if (persistence.node !== undefined && !("hostPath" in registry.persistence)) {
    yield problem("registry.persistence.node", "it is only for a hostPath", "Remove it");
  }
  if (!("kubernetes" in cluster)) return;

  const { nodePortRange, kubeProxy, cni } = cluster.kubernetes;
  const [low = 0, high = 0] = nodePortRange.split("-").map(Number);
  if ((registry.nodePort < low || registry.nodePort > high) && !isBroken("kubernetes.nodePortRange")) {
    const what = `${registry.nodePort} is outside kubernetes.nodePortRange ${nodePortRange}`;
    yield problem("registry.nodePort", what, "Use a port in that range, or widen it");
  }
  if (persistence.node !== undefined && !nodesOf(cluster).some(({ name }) => name === persistence.node)) {
    yield problem("registry.persistence.node", `there is no node ${persistence.node}`, "Use a node's name");
  }
  if (kubeProxy.mode === "none" || cni === "none") {
    yield problem(
      "registry",
      "it needs the pod network and kube-proxy",
      "Install it from a second stack, as an externalCluster",
    );
  }
}

export function applicationProblems(cluster: Cluster | ExternalCluster, parsed: Parsed): Problem[] {
  const { install = "all" } = cluster.modules ?? {};
  const isMixed = install !== "all" && install.includes("all");
  return [
    ...registryProblems(cluster, parsed),
    ...(isMixed ? [problem("modules.install", "it has both all and names", "Keep one or the other")] : []),
  ];
}

/** The takeover of a running cluster that kubeadm built. */
import { X509Certificate, createPublicKey } from "node:crypto";
import { isNode, keyProblem, nodesOf, type Cluster, type Host, type Problem } from "../config";
import type { Versions } from "../config/versions";
import type { Action } from "./actions";
import { allFacts, factsOf, type Inspections, type KubeadmFacts } from "./facts";
import { orderOf } from "./order";
import { someOf } from "./plan-text";

interface Takeover {
  readonly cluster: Cluster;
  readonly inspections: Inspections;
}

const AGAIN = "Run slipway import again, and change the stack file only after the takeover";

export const awaitingTakeover = ({ cluster, inspections }: Takeover): Host[] =>
  cluster.hosts.filter(({ name }) => factsOf(inspections, name)?.kubeadm);

/** Every other check would fail on such hosts too, and tell the user to stop their cluster. */
export function importHint(takeover: Takeover): Problem | undefined {
  const hosts = awaitingTakeover(takeover);
  const [first] = [...hosts.filter(({ roles }) => roles.includes("control-plane")), ...hosts];
  if (first === undefined || takeover.cluster.takeOver) return undefined;
  const fix = `To take that cluster over as it runs, start from slipway import ${first.address}`;
  return { where: someOf(hosts.map(({ name }) => name)), what: "kubeadm has built a cluster there", fix };
}

function* differences({ pki }: Cluster, versions: Versions, host: Host, found: KubeadmFacts): Iterable<string> {
  const authority = isNode(host) ? pki.ca : pki.etcdCa;
  if (!authority || new X509Certificate(authority.cert).raw.toString("base64") !== found.authority)
    return yield "its CA is not the stack's";
  const key =
    pki.serviceAccountKey &&
    createPublicKey(pki.serviceAccountKey).export({ type: "spki", format: "der" }).toString("base64");
  if (found.isControlPlane && key !== found.serviceAccountKey) yield "its key for service accounts is not the stack's";
  if (
    found.isControlPlane !== host.roles.includes("control-plane") ||
    (found.etcd !== undefined) !== host.roles.includes("etcd")
  )
    yield `its roles are not ${host.roles.join(", ")}`;
  if (isNode(host) && found.kubelet !== versions.kubernetes)
    yield `it runs Kubernetes ${found.kubelet}, not ${versions.kubernetes}`;
  if ((found.etcd ?? versions.etcd) !== versions.etcd) yield `it runs etcd ${found.etcd}, not ${versions.etcd}`;
}

/** A host can go back to kubeadm's files only if the takeover changes no version and no member. */
export function* takeoverProblems(takeover: Takeover, versions: Versions): Iterable<Problem> {
  const { cluster, inspections } = takeover;
  if (awaitingTakeover(takeover).length === 0) {
    const isBlank = allFacts(inspections).every(({ begunSteps }) => !begunSteps.includes("control-plane"));
    const what = "it is true, but no host has a cluster to take over";
    if (cluster.takeOver && isBlank && !allFacts(inspections).some(({ etcdSeed }) => etcdSeed))
      yield keyProblem("takeOver", what, "Check the addresses, or remove it to build a new cluster");
    return;
  }
  const { method, cni, apiServer } = cluster.kubernetes;
  if (method !== "kubeadm" || cni !== "none" || apiServer.encryptionConfig === undefined)
    yield keyProblem("takeOver", "it needs method: kubeadm, cni: none and the cluster's own encryptionConfig", AGAIN);
  for (const host of cluster.hosts) {
    const facts = factsOf(inspections, host.name);
    if (facts?.kubeadm)
      for (const what of differences(cluster, versions, host, facts.kubeadm))
        yield { where: host.name, what, fix: AGAIN };
    else if (facts && !facts.begunSteps.includes("take-over"))
      yield {
        where: host.name,
        what: "it is no part of the cluster that is being taken over",
        fix: "Add it in a later run",
      };
  }
  const listed = allFacts(inspections).flatMap(({ kubeadm, nodes = [] }) => [
    ...(kubeadm?.nodes ?? []),
    ...nodes.map(({ name }) => name),
  ]);
  const missing = [...new Set(listed)].filter((name) => !nodesOf(cluster).some((host) => host.name === name));
  if (missing.length > 0) yield keyProblem("hosts", `it lacks the cluster's nodes ${someOf(missing)}`, AGAIN);
}

/** Of these hosts, those that are still kubeadm's: control planes and etcd members one at a time, and then the workers in their waves. */
export function takeoverWaves(takeover: Takeover, hosts: readonly Host[]): readonly (readonly Host[])[] {
  const { maxUnavailable } = takeover.cluster.upgrade;
  const awaiting = awaitingTakeover(takeover).filter((host) => hosts.includes(host));
  return orderOf(awaiting, { maxUnavailable, isLive: () => true, isHealthy: () => true }).waves;
}

export function takeoverActions(takeover: Takeover): Action[] {
  const reasonOf = (host: Host): string => {
    const programs = [
      ...(host.roles.includes("etcd") ? ["etcd, after a snapshot"] : []),
      ...(host.roles.includes("control-plane") ? ["the control plane"] : []),
      ...(isNode(host) ? ["the kubelet, kube-proxy and containerd"] : []),
    ];
    return `from kubeadm, which restarts ${programs.join(", ")}`;
  };
  return takeoverWaves(takeover, takeover.cluster.hosts).flatMap((hosts, wave) =>
    hosts.map((host): Action => ({ action: "take-over", host: host.name, reason: reasonOf(host), wave })),
  );
}

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal, checkStackFile, describe as describeProblem, loadCluster } from "../../core/config";
import { overlay } from "../../core/config/overlay";
import { versionsOf } from "../../core/config/versions";
import { recordOf } from "../../core/plan";
import { ROOT } from "./needs";
import { configOf } from "./project";

export const SEEDED = { seed: 20261226, numRuns: 200 };
export const CLUSTER_ID = "0123456789ab";

export const BASE = {
  "slipway:hosts": {
    m: { address: "10.0.0.11", count: 3, roles: ["control-plane"] },
    w: { address: "10.0.0.21", count: 2, roles: ["worker"] },
  },
  "slipway:kubernetes": { version: "1.34.3" },
};

export const OPENSHIFT = configOf(join(ROOT, "examples/openshift.yaml"));

export const clusterOf = (...layers) => loadCluster(JSON.parse(JSON.stringify(layers.reduce(overlay, BASE))), ".");

export function problemsOf(work) {
  try {
    work();
    return [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.problems.map(describeProblem);
  }
}

export function checkText(text) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  try {
    writeFileSync(join(folder, "Pulumi.x.yaml"), text);
    return checkStackFile(join(folder, "Pulumi.x.yaml"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A sound host that nothing has touched. */
export function bareFacts(host) {
  return {
    os: { id: "debian", version: "12", like: [] },
    architecture: "x86_64",
    systemd: true,
    cgroupVersion: 2,
    missingFeatures: [],
    cpus: 4,
    memoryMiB: 8000,
    freeDiskMiB: 50_000,
    clockSkewSeconds: 0,
    machineId: host.address,
    sockets: [],
    addresses: [host.address],
    routes: [],
    hasUpstreamResolver: true,
    noexec: [],
    missingFiles: [],
    leftovers: [],
    workloads: [],
    addonsPresent: [],
    silentPrograms: [],
    hasNodeProxy: false,
    steps: {},
    settings: {},
    files: {},
    etcdHasData: false,
    etcdSeed: false,
    begunSteps: [],
    installed: {},
    reachesApi: false,
    certificates: {},
    kubeletExpired: false,
    joined: false,
    healthy: true,
    bastion: { installed: [], isBootstrapped: false, hasLiveMaster: false },
  };
}

export function liveFacts(host) {
  return {
    ...bareFacts(host),
    ownerFile: { format: 1, clusterId: CLUSTER_ID, node: host.name },
    begunSteps: ["prepare", ...host.roles, ...(host.roles.join() === "etcd" ? [] : ["runtime", "kubelet"])],
    reachesApi: true,
    etcdHasData: host.roles.includes("etcd"),
    joined: host.roles.some((role) => role !== "etcd"),
  };
}

export const seen = (facts) => ({ state: "seen", facts, hostKey: "ssh-ed25519 AAAA" });
export const AWAY = { state: "unreachable", refused: false, what: "it does not answer", fix: "Start it" };
export const inspectionsOf = (cluster, sight) => new Map(cluster.hosts.map((host) => [host.name, sight(host)]));
export const recordFor = (cluster) =>
  recordOf(cluster, CLUSTER_ID, versionsOf(cluster), () => ({ hostKey: "ssh-ed25519 AAAA" }));

import { createHash } from "node:crypto";
import { refuseIfAny, withRole, type Host, type OpenShiftCluster, type Problem } from "../config";
import { bastionOf, bootingAs, fullName, hasOneControlPlane, machinesOf } from "../config/openshift";
import { installProblems, openshiftWarnings } from "../config/openshift-rules";
import type { SitePlan } from ".";
import { providerChanges, nodeChanges } from "./changes";
import { factsOf, type BastionFacts, type Inspection, type Inspections } from "./facts";
import { checkBastion, type Findings } from "./host-checks";
import type { LiveCluster } from "./openshift-health";
import { installWarnings, versionFindings } from "./openshift-checks";
import { ownershipProblem } from "./ownership";
import { type HostKeys, RECORD_FORMAT, type SiteRecord } from "./record";
import { idleConfirmations, unconfirmedRemovals, type Removal } from "./removals";
import type { VmPlan } from "./vms";

const HOUR = 3_600_000;
/** The certificates in the Ignition files last a day, and an install must begin in its first half. */
const [FRESH_HOURS, VALID_HOURS] = [12, 24];
const START_OVER = "Run pulumi destroy, wipe the disk of each machine that is no VM, and run pulumi up";

export interface OpenShiftPlan extends SitePlan {
  readonly cluster: OpenShiftCluster;
  /** Whether a run has seen the install through. */
  readonly isInstalled: boolean;
  readonly makesIgnition: boolean;
  /** By host name: what tells its machine from any other that had that name. */
  readonly machines: ReadonlyMap<string, string>;
  /** What the record knows and a rebuilt bastion does not: the installed machines, and that bootstrap is over. */
  readonly forgotten: readonly string[];
  readonly joiners: readonly string[];
  /** The hosts that joined earlier, and whose kubelets now wait for a certificate. */
  readonly renewers: readonly string[];
  readonly leavers: readonly { readonly name: string; readonly address: string; readonly isVm: boolean }[];
}

export interface OpenShiftPlanInput {
  readonly cluster: OpenShiftCluster;
  readonly clusterId: string;
  readonly record?: SiteRecord;
  readonly inspections: Inspections;
  readonly vms?: VmPlan;
  /** Not set while the API does not answer. */
  readonly live?: LiveCluster;
  readonly now: number;
}

const digest = (...parts: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 12);

function fixedSettings({ openshift, machines, network }: OpenShiftCluster): Record<string, string> {
  const keys = [
    "version",
    "name",
    "baseDomain",
    "clusterNetwork",
    "hostPrefix",
    "serviceNetwork",
    "networkType",
  ] as const;
  return {
    ...Object.fromEntries(keys.map((key) => [`openshift.${key}`, String(openshift[key])])),
    "machines.provider": machines.provider,
    "network.subnet": network.subnet ?? "",
  };
}

/** By stack key, all that goes into the Ignition files. Those that may hold a secret are digests. */
export function installSettings(cluster: OpenShiftCluster, clusterId: string): Record<string, string> {
  const { openshift, downloads } = cluster;
  const { manifests, ntpServers } = openshift;
  const keys = ["pullSecret", "sshKeys", "mirrors", "ca", "mastersSchedulable"] as const;
  return {
    ...fixedSettings(cluster),
    ...Object.fromEntries(keys.map((key) => [`openshift.${key}`, digest(clusterId, openshift[key])])),
    "downloads.proxy": digest(clusterId, downloads.proxy, downloads.noProxy),
    // These are left out while they are not set, so that the record of a cluster that never had them stays as it is.
    ...(manifests.length > 0 && { "openshift.manifests": digest(clusterId, manifests) }),
    ...(ntpServers.length > 0 && { "openshift.ntpServers": digest(clusterId, ntpServers) }),
    ...(hasOneControlPlane(cluster) && { hosts: "one control plane" }),
  };
}

export function bastionFindings(cluster: OpenShiftCluster, clusterId: string, inspection?: Inspection): Findings {
  const host = bastionOf(cluster);
  if (inspection?.state === "unreachable") {
    return { faults: [{ where: host.name, what: inspection.what, fix: inspection.fix }], warnings: [] };
  }
  if (inspection?.state !== "seen") return { faults: [], warnings: [] };
  const foreign = ownershipProblem(host, inspection.facts, clusterId);
  return foreign ? { faults: [foreign], warnings: [] } : checkBastion(cluster, host, inspection.facts);
}

function settingFindings(input: OpenShiftPlanInput, immutable?: SiteRecord["settings"]): Findings {
  const { cluster, clusterId, record } = input;
  const findings: Findings = { faults: [], warnings: [] };
  if (immutable === undefined) return { ...findings, faults: [...installProblems(cluster)] };
  const now = installSettings(cluster, clusterId);
  for (const key of Object.keys({ ...now, ...immutable })) {
    const [where, was, wanted] = [`slipway:${key}`, immutable[key], now[key]];
    // A finished install has its own checks of these two.
    if (was === wanted || (record && ["openshift.version", "hosts"].includes(key))) continue;
    if (key in fixedSettings(cluster) || key === "hosts") {
      const usual = "three control planes";
      const what = `it is ${wanted ?? usual}, but the cluster was installed with ${was ?? usual}`;
      findings.faults.push({ where, what, fix: "Put the old value back, or build a new cluster" });
    } else
      findings.warnings.push({ where, what: "only an install takes it", fix: "Change it in the cluster too, with oc" });
  }
  return findings;
}

function* roleChanges({ cluster }: OpenShiftPlanInput, record: SiteRecord): Iterable<Problem> {
  const had = (role: Host["roles"][number]): string[] =>
    Object.entries(record.nodes).flatMap(([name, { roles }]) => (roles.includes(role) ? name : []));
  for (const role of ["bastion", "bootstrap", "control-plane"] as const) {
    const [was, now] = [had(role).sort(), withRole(cluster, role).map(({ name }) => name)].map((names) =>
      names.join(", "),
    );
    if (was === now) continue;
    const what = `the role ${role} is on ${now}, but the cluster was installed with ${was}`;
    yield { where: "slipway:hosts", what, fix: "Put those back: only workers and infra nodes can come and go" };
  }
  if (had("infra").length > 0 && cluster.infra === undefined) {
    const what = "no host has the role infra, so the routers would have nowhere to run";
    yield { where: "slipway:hosts", what, fix: "Keep at least one" };
  }
}

/** Only the bastion is inspected, so every worker counts as healthy. */
function removalOf({ cluster, record }: OpenShiftPlanInput): Removal {
  const recorded = Object.entries(record?.nodes ?? {});
  return {
    leaving: recorded.flatMap(([name]) => (cluster.hosts.some((host) => host.name === name) ? [] : name)),
    healthyWorkers: recorded.flatMap(([name, { roles }]) => (roles.includes("worker") ? name : [])),
  };
}

/** A removed host whose VM could not be deleted counts again if it has registered a new Node since. */
function leaversOf({ cluster, record, live }: OpenShiftPlanInput): OpenShiftPlan["leavers"] {
  const returned = Object.entries(record?.offlineVms ?? {}).filter(([name]) =>
    live?.nodes.some(({ metadata }) => metadata.name === fullName(cluster, { name })),
  );
  return [...Object.entries(record?.nodes ?? {}), ...returned]
    .filter(([name]) => !cluster.hosts.some((host) => host.name === name))
    .map(([name, { address, vm }]) => ({ name: fullName(cluster, { name }), address, isVm: vm !== undefined }));
}

function* unfinishedInstall({ cluster, vms, now }: OpenShiftPlanInput, facts: BastionFacts): Iterable<Problem> {
  if (facts.isBootstrapped || facts.hasLiveMaster) return;
  const hours = facts.ignition && Math.floor((now - facts.ignition.madeAt) / HOUR);
  if (hours === undefined || hours >= VALID_HOURS) {
    const state = hours === undefined ? "were lost with the bastion" : `are ${hours} hours old and have expired`;
    yield { where: "the install", what: `machines have booted with Ignition files that ${state}`, fix: START_OVER };
  }
  const bootstrap = vms?.vms.find(({ host }) => host.name === withRole(cluster, "bootstrap")[0]?.name);
  if (bootstrap?.guest?.status === "stopped") {
    yield {
      where: bootstrap.host.name,
      what: "its VM is off, and bootstrap is not complete",
      fix: "Start it in Proxmox",
    };
  }
}

function replacedMasters(cluster: OpenShiftCluster, masters: readonly Host[]): Findings {
  const where = masters.map(({ name }) => name).join(", ");
  if (masters.length > 0 && hasOneControlPlane(cluster)) {
    const what = "the only control plane is a new machine, so etcd is lost";
    return { faults: [{ where, what, fix: "Put the old machine back, or destroy the stack" }], warnings: [] };
  }
  if (masters.length > 1) {
    const fix = "Follow OpenShift's disaster recovery with one new machine at a time, or destroy the stack";
    return {
      faults: [{ where, what: "these control planes are all new machines, so etcd has lost its quorum", fix }],
      warnings: [],
    };
  }
  const fix = "Remove its old etcd member, as OpenShift's manual says for an unhealthy one";
  return { faults: [], warnings: masters.map(() => ({ where, what: "this control plane is a new machine", fix })) };
}

/** Decides what a run may do. Throws a `Refusal` with every reason at once. */
export function planOpenShift(input: OpenShiftPlanInput): OpenShiftPlan {
  const { cluster, clusterId, record, inspections, vms, live, now } = input;
  const bastion = bastionOf(cluster).name;
  const facts = factsOf(inspections, bastion)?.bastion ?? {
    installed: [],
    isBootstrapped: false,
    hasLiveMaster: false,
  };
  const machines = new Map(
    machinesOf(cluster).map(({ name, macAddress }) => [
      name,
      `${name}-${digest(macAddress, vms?.places.get(name)?.birth)}`,
    ]),
  );
  const nodes = bootingAs(cluster, "master", "worker");
  const isNew = ({ name }: Host): boolean => record?.nodes[name]?.machine !== machines.get(name);
  // Only the bastion that made the Ignition files knows who took them. Without it, any sign of life counts.
  const hasVm = vms?.vms.some(({ host, guest }) => host.vm.networkBoot && guest) ?? false;
  const hasBooted = facts.ignition ? facts.installed.length > 0 : facts.hasLiveMaster || hasVm;
  const immutable = record?.settings ?? (hasBooted ? facts.ignition?.settings : undefined);

  const findings = [
    bastionFindings(cluster, clusterId, inspections.get(bastion)),
    settingFindings(input, immutable),
    versionFindings(cluster, record, live),
    replacedMasters(
      cluster,
      bootingAs(cluster, "master").filter((host) => record?.nodes[host.name] && isNew(host)),
    ),
  ];
  const isBastionAway = inspections.get(bastion)?.state === "unreachable";
  refuseIfAny([
    ...findings.flatMap(({ faults }) => faults),
    ...(immutable ? [] : providerChanges(cluster, clusterId, inspections)),
    ...(record ? [...nodeChanges(cluster, record, inspections), ...roleChanges(input, record)] : []),
    ...unconfirmedRemovals(cluster, removalOf(input)),
    ...(!record && hasBooted && !isBastionAway ? unfinishedInstall(input, facts) : []),
  ]);

  const isUsable =
    facts.ignition !== undefined &&
    now - facts.ignition.madeAt < FRESH_HOURS * HOUR &&
    JSON.stringify(facts.ignition.settings) === JSON.stringify(installSettings(cluster, clusterId));
  const recorded = nodes.filter((host) => !isNew(host)).flatMap(({ name }) => machines.get(name) ?? []);
  return {
    ...{ cluster, clusterId, inspections, machines },
    isInstalled: record !== undefined,
    makesIgnition: record === undefined && !hasBooted && !isUsable,
    forgotten: [
      ...(record && !facts.isBootstrapped ? ["bootstrapped"] : []),
      ...recorded.filter((machine) => !facts.installed.includes(machine)),
    ],
    joiners: nodes.filter(isNew).map(({ name }) => name),
    renewers: nodes
      .filter((host) => !isNew(host) && live?.asking.includes(fullName(cluster, host)))
      .map(({ name }) => name),
    leavers: leaversOf(input),
    warnings: [
      ...openshiftWarnings(cluster),
      ...installWarnings(cluster, record ? nodes.filter(isNew) : machinesOf(cluster), record === undefined),
      ...idleConfirmations(cluster, removalOf(input)),
      ...findings.flatMap(({ warnings }) => warnings),
    ],
  };
}

export function openshiftRecord(
  { cluster, clusterId, machines }: OpenShiftPlan,
  bastion: HostKeys,
  vms?: VmPlan,
): SiteRecord {
  const nodes = cluster.hosts.map(({ name, address, roles }) => {
    const keys = roles.includes("bastion") ? bastion : { hostKey: "" };
    return [name, { address, roles, ...keys, vm: vms?.places.get(name), machine: machines.get(name) }] as const;
  });
  return {
    ...{ format: RECORD_FORMAT, platform: "openshift", clusterId, founded: true },
    settings: installSettings(cluster, clusterId),
    nodes: Object.fromEntries(nodes),
    birthSettings: vms?.birthSettings,
    offlineVms: vms?.offlineVms,
  };
}

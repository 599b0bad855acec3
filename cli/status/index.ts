import { lineOf, type Finding } from "../../core/plan/finding";
import { healthOf, verdictOf, type Health, type HostHealth } from "../../core/plan/health";
import type { OpenShiftHealth } from "../../core/plan/openshift-health";
import { openshiftHealth } from "../openshift";
import { lookAt, withSite, type Look, type Stack, type StackOptions } from "../stack";
import { table } from "../table";
import { diagnosed } from "./diagnose";

const stateOf = (node?: { readonly ready: boolean; readonly cordoned?: boolean | string }): string | undefined =>
  node && `${node.ready ? "Ready" : "NotReady"}${node.cordoned ? ",cordoned" : ""}`;

const verdict = (problems: readonly string[]): string =>
  problems.length === 0 ? "The cluster is healthy." : ["The cluster is not healthy:", ...problems].join("\n  - ");

const explained = (finding: Finding): string =>
  [lineOf(finding), ...(finding.cause ? [`Likely cause: ${finding.cause}`] : []), `Next: ${finding.next}`].join(
    "\n      ",
  );

function hostRow({ name, address, roles, reachable, node, versions, certificates }: HostHealth): string[] {
  const firstEnd = Object.values(certificates).sort()[0]?.slice(0, 10);
  const cells = [reachable ? stateOf(node) : "away", node?.version, versions.containerd, versions.etcd, firstEnd];
  return [name, address, roles.join(","), ...cells.map((cell) => cell ?? "-")];
}

function describe({ hosts, etcd, addons, lastBackup, findings }: Health): string {
  const members = etcd.map(({ name = "-", address, learner, healthy }) => [
    name,
    address,
    `${healthy ? "healthy" : "unhealthy"}${learner ? ",learner" : ""}`,
  ]);
  const ofAddons = addons.map(({ name, version, ready, wanted, drift }) => [
    ...[name, version || "-", wanted + ready > 0 ? `${ready}/${wanted}` : "-"],
    drift.length > 0 ? `${drift.length} changed by hand` : "as applied",
  ]);
  return [
    table([
      ["HOST", "ADDRESS", "ROLES", "NODE", "KUBELET", "CONTAINERD", "ETCD", "CERTIFICATES END"],
      ...hosts.map(hostRow),
    ]),
    ...(members.length > 0 ? [table([["ETCD MEMBER", "ADDRESS", "STATE"], ...members])] : []),
    ...(addons.length > 0 ? [table([["ADD-ON", "VERSION", "PODS READY", "OBJECTS"], ...ofAddons])] : []),
    `Last backup: ${lastBackup ?? "none"}`,
    verdict(findings.map(explained)),
  ].join("\n\n");
}

function describeOpenShift({ version, hosts, operators, problems }: OpenShiftHealth): string {
  const rows = hosts.map(({ name, address, roles, node }) => [
    name,
    address,
    roles.join(","),
    stateOf(node) ?? "-",
    node?.version ?? "-",
  ]);
  const sound = operators.filter(({ available, degraded }) => available && !degraded);
  return [
    table([["HOST", "ADDRESS", "ROLES", "NODE", "KUBELET"], ...rows]),
    ...(version ? [`OpenShift ${version}, with ${sound.length} of ${operators.length} operators healthy.`] : []),
    verdict(problems),
  ].join("\n\n");
}

export async function diagnosedHealth(stack: Stack, look: Look): Promise<Health> {
  const health = healthOf(stack.cluster, look.inspections, Date.now());
  return { ...health, ...verdictOf(await diagnosed(stack, look, health.findings)) };
}

export async function status(options: StackOptions & { json?: boolean }): Promise<void> {
  const show = <H extends { readonly healthy: boolean }>(health: H, inWords: (health: H) => string): void => {
    console.log(options.json ? JSON.stringify(health, undefined, 2) : inWords(health));
    process.exitCode = health.healthy ? 0 : 1;
  };
  await withSite(options, async (stack) => {
    const { cluster } = stack;
    if ("openshift" in cluster) show(await openshiftHealth(cluster, stack), describeOpenShift);
    else show(await diagnosedHealth(stack as Stack, await lookAt(stack as Stack)), describe);
  });
}

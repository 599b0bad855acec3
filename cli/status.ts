import { healthOf, type Health, type HostHealth } from "../core/plan/health";
import { lookAt, withStack, type StackOptions } from "./stack";

function table(rows: readonly (readonly string[])[]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0)) + 2;
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("")
        .trimEnd(),
    )
    .join("\n");
}

function hostRow({ name, address, roles, reachable, node, versions, certificates }: HostHealth): string[] {
  const state = node && `${node.ready ? "Ready" : "NotReady"}${node.cordoned ? ",cordoned" : ""}`;
  const firstEnd = Object.values(certificates).sort()[0]?.slice(0, 10);
  const cells = [reachable ? state : "away", node?.version, versions.containerd, versions.etcd, firstEnd];
  return [name, address, roles.join(","), ...cells.map((cell) => cell ?? "-")];
}

function describe({ hosts, etcd, lastBackup, problems }: Health): string {
  const members = etcd.map(({ name = "-", address, learner, healthy }) => [
    name,
    address,
    `${healthy ? "healthy" : "unhealthy"}${learner ? ",learner" : ""}`,
  ]);
  return [
    table([
      ["HOST", "ADDRESS", "ROLES", "NODE", "KUBELET", "CONTAINERD", "ETCD", "CERTIFICATES END"],
      ...hosts.map(hostRow),
    ]),
    ...(members.length > 0 ? [table([["ETCD MEMBER", "ADDRESS", "STATE"], ...members])] : []),
    `Last backup: ${lastBackup ?? "none"}`,
    problems.length === 0 ? "The cluster is healthy." : ["The cluster is not healthy:", ...problems].join("\n  - "),
  ].join("\n\n");
}

export async function status(options: StackOptions & { json?: boolean }): Promise<void> {
  await withStack(options, async (stack) => {
    const health = healthOf(stack.cluster, (await lookAt(stack)).inspections, Date.now());
    console.log(options.json ? JSON.stringify(health, undefined, 2) : describe(health));
    process.exitCode = health.healthy ? 0 : 1;
  });
}

/** What a run does once, as the plan tells it. */
import { nodesOf } from "../config";
import type { Plan } from ".";
import type { Action } from "./actions";
import { allFacts } from "./facts";
import type { VmPlan } from "./vms";

export const ROTATION = "the CAs are rotated";

/** Why the run begins with a snapshot of etcd, if it does. */
export function snapshotReason({ etcd, upgrade, rotation }: Plan): string | undefined {
  if (upgrade.isUnderWay) return "before the upgrade";
  if (rotation?.switched === false) return "before the rotation";
  return etcd.evict.length + etcd.evictLast.length + etcd.join.length > 0 ? "before its members change" : undefined;
}

function evictions({ inspections }: Plan, addresses: readonly string[]): Action[] {
  const members = allFacts(inspections).flatMap(({ etcdMembers = [] }) => etcdMembers);
  return addresses.map((address, wave) => {
    const host = members.find((member) => member.address === address)?.name ?? address;
    return { action: "remove", host, unit: "etcd", reason: "it leaves the list of members", wave };
  });
}

export function prologueActions(plan: Plan): Action[] {
  const [{ etcd, departures }, reason] = [plan, snapshotReason(plan)];
  return [
    ...(etcd.contact && reason ? [{ action: "snapshot", host: etcd.contact, unit: "etcd", reason } as const] : []),
    ...departures.controlPlanes.map((host, wave): Action => ({
      action: "stop",
      host,
      unit: "control-plane",
      reason: "it loses that role",
      wave,
    })),
    ...evictions(plan, etcd.evict),
  ];
}

export function drainActions({ cluster }: Plan, host: string): Action[] {
  return nodesOf(cluster).length > 1
    ? [{ action: "drain", host, reason: "for its upgrade, and uncordoned after it" }]
    : [];
}

export function retirementActions(plan: Plan): Action[] {
  const { nodes, removedRoles } = plan.departures;
  const reason = "it leaves the cluster";
  return [
    ...evictions(plan, plan.etcd.evictLast),
    ...nodes.flatMap((host, wave): Action[] => [
      { action: "drain", host, reason, wave },
      { action: "delete", host, unit: "Node", reason, wave },
    ]),
    ...plan.removedAddons.map(({ title, key }): Action => ({
      action: "delete",
      unit: title,
      reason: `for slipway:${key}, and users' objects and data stay`,
    })),
    ...[...removedRoles].flatMap(([host, parts], wave) =>
      parts.map((unit): Action => ({
        action: "remove",
        host,
        unit,
        reason: "it loses that role, with its keys and data",
        wave,
      })),
    ),
  ];
}

export function vmActions(plan?: VmPlan): Action[] {
  return (plan?.vms ?? []).flatMap(({ host: { name: host }, guest, node, shape, changes }): Action[] => {
    const size = `${shape.cores} cores and ${shape.memoryMiB / 1024} GiB on ${node}`;
    if (guest === undefined) return [{ action: "create-vm", host, unit: "VM", reason: size }];
    const reason = changes.map(({ what }) => what).join("; ");
    return reason ? [{ action: "change-vm", host, unit: "VM", reason }] : [];
  });
}

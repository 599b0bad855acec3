/** Which VMs are this cluster's, and what stands in the way of the others being made. */
import type { Problem } from "../config";
import { ownerTagOn, ownerTagText, type Guest } from "./proxmox-facts";
import type { RecordedNode, SiteRecord } from "./record";
import { REPLACE, refusedChanges } from "./vm-changes";
import type { PlannedVm, VmPlanInput } from "./vm-plan";

export type OwnVms = ReadonlyMap<string, { readonly guest: Guest; readonly instanceId: string }>;

function recordedHosts(record?: SiteRecord): Readonly<Record<string, Pick<RecordedNode, "address" | "vm">>> {
  return { ...record?.offlineVms, ...record?.nodes };
}

/** By host name. The owner tag of a VM whose node is offline cannot be read, so the record stands in for it. */
export function ownVms({ facts, clusterId, record }: Pick<VmPlanInput, "facts" | "clusterId" | "record">): OwnVms {
  const recorded = new Map(
    Object.entries(recordedHosts(record)).map(([host, { vm }]) => [vm?.vmId, { host, instanceId: vm?.birth ?? "" }]),
  );
  return new Map(
    facts.guests.flatMap((guest) => {
      const isUnread = guest.type === "qemu" && guest.config === undefined;
      const tag = isUnread ? recorded.get(guest.vmid) : ownerTagOn(guest, clusterId);
      return tag ? [[tag.host, { guest, instanceId: tag.instanceId }] as const] : [];
    }),
  );
}

/** The VMs that the run would delete if their node were online. */
export function offlineVmsOf({ cluster, record }: VmPlanInput, own: OwnVms): SiteRecord["offlineVms"] {
  const waiting = [...own].flatMap(([name, { guest, instanceId: birth }]) => {
    if (guest.config !== undefined || cluster.hosts.some((host) => host.name === name)) return [];
    const { address = "" } = recordedHosts(record)[name] ?? {};
    return [[name, { address, vm: { vmId: guest.vmid, node: guest.node, birth } }] as const];
  });
  return waiting.length > 0 ? Object.fromEntries(waiting) : undefined;
}

export function* ownershipProblems(input: VmPlanInput, own: OwnVms, vms: readonly PlannedVm[]): Iterable<Problem> {
  const { cluster, proxmox, clusterId, record, facts } = input;
  for (const { name, vm } of cluster.hosts.filter(({ roles }) => !roles.includes("bootstrap"))) {
    const was = record?.nodes[name];
    const wasVm = own.has(name) || (was && was.vm !== undefined);
    if (wasVm === undefined || wasVm === (vm !== undefined)) continue;
    const what = wasVm
      ? "it is true, but Slipway made this VM and would now delete it"
      : "it is not set, but this host was not made by Slipway";
    yield { where: `slipway:hosts.${name}.existing`, what, fix: `Put the old value back, or ${REPLACE}` };
  }
  const leavers = [...own].filter(([name]) => !cluster.hosts.some((host) => host.name === name));
  for (const { host, guest, vmId } of vms) {
    const { name, address } = host;
    const was = record?.nodes[name];
    // A changed address is refused elsewhere. The VM ID follows from it, and a second refusal for that would hide the cause.
    if (was !== undefined && was.address !== address) continue;
    const [removed] =
      Object.entries(record?.offlineVms ?? {}).find(
        ([other, held]) => own.has(other) && (other === name || held.address === address || held.vm.vmId === vmId),
      ) ?? [];
    if (removed !== undefined) {
      const what = `the VM of the removed host ${removed} still has its name, address or ID`;
      const fix = `Use others, or leave ${name} out until a run has deleted that VM, for which its node must be online`;
      yield { where: name, what, fix };
      continue;
    }
    if (guest !== undefined) {
      yield* refusedChanges(host, proxmox, guest);
      if (
        guest.status === "stopped" &&
        !host.roles.includes("bootstrap") &&
        was?.vm?.birth !== own.get(name)?.instanceId
      ) {
        const fix = "Start it in Proxmox, or delete it there to have it made again";
        yield { where: name, what: `a run that failed left its VM ${guest.vmid} switched off`, fix };
      }
      continue;
    }
    const [leaver] =
      leavers.find(([other, { guest }]) => guest.vmid === vmId || record?.nodes[other]?.address === address) ?? [];
    if (leaver !== undefined) {
      const fix = `Call it ${leaver} again, or remove ${leaver} in one run and add ${name} in the next`;
      yield { where: name, what: `the VM of ${leaver} still has its address or ID, and a node cannot be renamed`, fix };
    } else if (facts.takenAddresses.has(address)) {
      const what = `another machine answers at ${address} already`;
      yield { where: `slipway:hosts.${name}.address`, what, fix: "Use a free address, or mark the host as existing" };
    } else if (host.ssh.hostKey !== undefined) {
      yield {
        where: `slipway:hosts.${name}.ssh.hostKey`,
        what: "it is set, but a new VM makes its own",
        fix: "Remove it",
      };
    } else if (!facts.freeIds.has(vmId)) {
      const holder = facts.guests.find(({ vmid }) => vmid === vmId);
      const what = `${vmId} is held by ${holder ? `${holder.name} on ${holder.node}, which lacks this stack's owner tag` : "a VM that the token cannot see"}`;
      const mend =
        was?.vm?.vmId === vmId
          ? `. If that is still this host, put ${ownerTagText({ vmId: was.vm.vmId, instanceId: was.vm.birth, clusterId, host: name })} back in its notes`
          : "";
      yield { where: `slipway:hosts.${name}.vm.vmId`, what, fix: `Give a free ID${mend}` };
    }
  }
}

/** A VM that was made again has a new host key, and a run that failed since has not recorded it. */
export function withoutOldHostKeys<R extends SiteRecord>(
  record: R,
  instanceIdOf: (host: string) => string | undefined,
): R {
  const same = Object.entries(record.nodes).filter(([name, { vm }]) => (instanceIdOf(name) ?? vm?.birth) === vm?.birth);
  return { ...record, nodes: Object.fromEntries(same) };
}

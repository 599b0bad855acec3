/** What the checks of a Proxmox server share: what the planned VMs take from it. */
import type { Problem, Site } from "../config";
import type { PlannedVm } from "./vm-plan";

export const machinesProblem = (key: string, what: string, fix: string): Problem => ({
  where: `slipway:machines.${key}`,
  what,
  fix,
});

export const newOnes = (vms: readonly PlannedVm[]): PlannedVm[] => vms.filter(({ guest }) => guest === undefined);

/** How much more of which store a VM takes. */
export function growthOf({ guest, shape, changes }: PlannedVm): { datastore: string; gibibytes: number }[] {
  return guest
    ? changes.flatMap(({ growth }) => growth ?? [])
    : shape.disks.map(({ datastore, sizeGiB }) => ({ datastore, gibibytes: sizeGiB }));
}

/** Those for which Proxmox is to download an ISO. */
export function bootingFromIso(
  cluster: Site & { openshift?: { boot: string } },
  vms: readonly PlannedVm[],
): PlannedVm[] {
  return cluster.openshift?.boot === "iso" ? newOnes(vms).filter(({ host }) => host.vm.networkBoot) : [];
}

/** Whether the server can do what the plan needs. */
import type { Problem } from "../config";
import type { Findings } from "./host-checks";
import { GIB } from "./proxmox-facts";
import { excessPrivileges, privilegeProblems } from "./proxmox-privileges";
import { storageFindings } from "./proxmox-storage";
import { templateProblems } from "./proxmox-template";
import { cardsOf, keyOf } from "./vm-changes";
import { machinesProblem, newOnes } from "./vm-needs";
import type { ImagePlan, PlannedVm, VmPlanInput } from "./vm-plan";

function* nodes({ proxmox, facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  const known = facts.nodes.map(({ node }) => node).sort();
  const unknown = (node: string): Omit<Problem, "where"> => ({
    what: `Proxmox has no node ${node}`,
    fix: `Use one of ${known.join(", ")}`,
  });
  for (const node of proxmox.nodes)
    if (!known.includes(node)) yield { where: "slipway:machines.nodes", ...unknown(node) };
  for (const { host, node: name, guest, changes } of vms) {
    const where = `slipway:hosts.${host.name}.vm`;
    const node = facts.nodes.find((each) => each.node === name);
    if (node === undefined) {
      if (host.vm.node !== undefined) yield { where: `${where}.node`, ...unknown(name) };
    } else if (node.status !== "online" && !guest) {
      yield { where: host.name, what: `its node ${name} is offline`, fix: "Bring it back, or set vm.node" };
    } else if ((!guest || changes.length > 0) && host.vm.cores > (node.maxcpu ?? Infinity)) {
      yield {
        where: `${where}.cores`,
        what: `it is ${host.vm.cores}, but ${name} has ${node.maxcpu}`,
        fix: `Use ${node.maxcpu} or fewer`,
      };
    }
  }
}

function* hardware({ proxmox, facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  for (const { host, node: name } of newOnes(vms)) {
    const bridges = facts.nodes.find(({ node }) => node === name)?.bridges?.map(({ iface }) => iface);
    if (bridges === undefined) continue;
    const own = `slipway:hosts.${host.name}.vm`;
    for (const [index, { bridge }] of cardsOf(host.vm).entries()) {
      if (bridges.includes(bridge)) continue;
      yield {
        where: index === 0 ? keyOf(host, proxmox, "bridge", bridge) : `${own}.networks[${index - 1}].bridge`,
        what: `${name} has no bridge ${bridge} that the token can see`,
        fix: `Add it${bridges.length > 0 ? `, or use ${bridges.join(" or ")}` : ""}`,
      };
    }
    for (const device of host.vm.pciDevices.filter((each) => !facts.mappings.get(each)?.includes(name))) {
      const what = `${name} has no device in a resource mapping ${device} that the token can see`;
      yield { where: `${own}.pciDevices`, what, fix: "Map one under Datacenter, Resource Mappings" };
    }
  }
}

function* pool({ proxmox: { poolId }, facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  if (newOnes(vms).length === 0 || poolId === undefined || facts.pools.includes(poolId)) return;
  yield machinesProblem("poolId", `there is no pool ${poolId} that the token can see`, `Run pveum pool add ${poolId}`);
}

function* overcommitted({ facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  for (const { node, maxmem = Infinity } of facts.nodes) {
    const own = vms.filter((vm) => vm.node === node);
    const others = facts.guests.filter(
      (guest) => guest.node === node && guest.status === "running" && !own.some((vm) => vm.guest === guest),
    );
    const sizes = [...own.map(({ host }) => host.vm.memoryGiB), ...others.map((guest) => (guest.maxmem ?? 0) / GIB)];
    const total = sizes.reduce((sum, size) => sum + size, 0);
    if (own.length === 0 || total <= maxmem / GIB) continue;
    const what = `its memory is overcommitted: its guests get ${Math.ceil(total)} GiB, and it has ${Math.floor(maxmem / GIB)}`;
    yield { where: `the Proxmox node ${node}`, what, fix: "Lower vm.memoryGiB, or use more nodes" };
  }
}

export function serverFindings(input: VmPlanInput, vms: readonly PlannedVm[], images: ImagePlan): Findings {
  const storage = storageFindings(input, vms, images);
  const checks = [nodes, hardware, pool, templateProblems, privilegeProblems];
  const faults = [...storage.faults, ...checks.flatMap((check) => [...check(input, vms, images)])];
  return {
    faults: [...new Map(faults.map((fault) => [`${fault.where} ${fault.what}`, fault])).values()],
    warnings: [...overcommitted(input, vms), ...storage.warnings, ...excessPrivileges(input)],
  };
}

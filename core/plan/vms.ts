import { Refusal, vmHosts, type Problem, type VmHost } from "../config";
import { serverFindings } from "./proxmox-checks";
import { templatesIn } from "./proxmox-facts";
import { cloneStoreOf } from "./proxmox-template";
import { REPLACE, cardsOf, changesTo, shapeOf } from "./vm-changes";
import { planImages } from "./vm-images";
import { offlineVmsOf, ownVms, ownershipProblems, type OwnVms } from "./vm-ownership";
import type { PlannedVm, VmPlan, VmPlanInput } from "./vm-plan";

export type * from "./vm-plan";

/** Those of these nodes that have the VM's storages, bridges and devices. If none has, the checks say what the chosen one lacks. */
function fitting({ facts }: VmPlanInput, { vm }: VmHost, usable: readonly string[]): readonly string[] {
  const fit = usable.filter((name) => {
    const { stores = [], bridges = [] } = facts.nodes.find(({ node }) => node === name) ?? {};
    return (
      shapeOf(vm).disks.every(({ datastore }) =>
        stores.some(({ storage, active }) => storage === datastore && active),
      ) &&
      cardsOf(vm).every(({ bridge }) => bridges.some(({ iface }) => iface === bridge)) &&
      vm.pciDevices.every((device) => facts.mappings.get(device)?.includes(name))
    );
  });
  return fit.length > 0 ? fit : usable;
}

/** A VM stays on its Proxmox node. A new one goes to the node with the fewest VMs of its roles and devices, and then with the fewest VMs. */
function placeVms(input: VmPlanInput, own: OwnVms): PlannedVm[] {
  const { cluster, proxmox, facts, nonce } = input;
  const online = facts.nodes.flatMap(({ node, status }) => (status === "online" ? node : [])).sort();
  const usable = proxmox.nodes.length > 0 ? proxmox.nodes.filter((node) => online.includes(node)) : online;
  const hosts = vmHosts(cluster);
  const placed = new Map(hosts.map((host) => [host, own.get(host.name)?.guest.node ?? host.vm.node]));
  const spreadBy = ({ roles, vm }: VmHost): string[] => [
    ...roles.filter((role) => role !== "worker"),
    ...vm.pciDevices,
  ];
  for (const host of hosts.toSorted((one, other) => spreadBy(other).length - spreadBy(one).length)) {
    if (placed.get(host) !== undefined) continue;
    const load = new Map(fitting(input, host, usable).map((node) => [node, 0]));
    for (const [other, node = ""] of placed) {
      const isPeer = spreadBy(other).some((each) => spreadBy(host).includes(each));
      if (load.has(node)) load.set(node, (load.get(node) ?? 0) + (isPeer ? hosts.length : 1));
    }
    placed.set(host, [...load].sort(([, one], [, other]) => one - other)[0]?.[0] ?? proxmox.nodes[0]);
  }
  return hosts.map((host) => {
    const { guest, instanceId = nonce } = own.get(host.name) ?? {};
    const shape = shapeOf(host.vm);
    const changes = guest?.config ? [...changesTo(guest.config, shape)] : [];
    const cloneStore = guest ? undefined : cloneStoreOf(input, host.vm);
    return { host, shape, guest, instanceId, changes, cloneStore, vmId: host.vm.vmId, node: placed.get(host) ?? "" };
  });
}

function birthSettingsOf({ cluster: { network }, proxmox }: VmPlanInput): Record<string, string> {
  const { image, template, poolId, sshKeys } = proxmox;
  const settings = {
    ...(network.searchDomain && { "network.searchDomain": network.searchDomain }),
    ...(sshKeys.length > 0 && {
      "machines.sshKeys": `the keys that end in ${sshKeys.map((key) => key.slice(-8)).join(", ")}`,
    }),
    "machines.image": image?.checksum,
    "machines.template": template,
    "machines.poolId": poolId,
    "network.subnet": network.subnet,
    "network.gateway": network.gateway,
    "network.dns": network.dns.join(", "),
  };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, value || "not set"]));
}

function* waitingChanges(vms: readonly PlannedVm[]): Iterable<Problem> {
  for (const { host, guest, changes } of vms) {
    if (guest?.status === "stopped" && !host.roles.includes("bootstrap"))
      yield { where: host.name, what: `its VM ${guest.vmid} is switched off`, fix: "Start it in Proxmox" };
    if (guest?.status !== "running") continue;
    const keys = [...(guest.config?.pending ?? []), ...changes.map(({ key }) => key)];
    const waiting = [...new Set(keys)].filter((key) => /^(cores|cpu|memory|agent|scsi0)$/.test(key));
    if (waiting.length === 0) continue;
    const what = `its change of ${waiting.join(", ").replace("scsi0", "disk size")} waits for a reboot`;
    yield {
      where: host.name,
      what,
      fix:
        host.vm.networkBoot || host.roles.includes("bastion")
          ? "After pulumi up, drain it and reboot it from Proxmox"
          : "Run slipway reboot after pulumi up, which drains and restarts the hosts in turn",
    };
  }
}

/** Decides which VMs a run makes or changes, and where. Throws a `Refusal` with every reason at once. */
export function planVms(input: VmPlanInput): VmPlan {
  const own = ownVms(input);
  // OpenShift's bootstrap machine has done its work once a run is recorded, and may then be deleted for good.
  const vms = placeVms(input, own).filter(
    ({ host, guest }) => guest || !input.record || !host.roles.includes("bootstrap"),
  );
  const images = planImages(input, vms);
  const server = serverFindings(input, vms, images);
  const problems = [...ownershipProblems(input, own, vms), ...server.faults];
  if (problems.length > 0) throw new Refusal(problems);

  const birthSettings = birthSettingsOf(input);
  const { birthSettings: before = birthSettings } = input.record ?? {};
  const late = Object.keys({ ...before, ...birthSettings })
    .filter((key) => birthSettings[key] !== before[key])
    .map((key) => ({
      where: `slipway:${key}`,
      what: `only new VMs take it, and the others keep ${before[key] ?? "not set"}`,
      fix: `To give it to one of those, ${REPLACE}`,
    }));
  const offlineVms = offlineVmsOf(input, own);
  const kept = Object.entries(offlineVms ?? {}).map(([host, { vm }]) => ({
    where: host,
    what: `its VM ${vm.vmId} cannot be deleted while ${vm.node} is offline, and will start with that node`,
    fix: `Run pulumi up once ${vm.node} is back. If it is gone for good, delete /etc/pve/nodes/${vm.node} on another node`,
  }));
  return {
    ...{ vms, images, birthSettings, offlineVms },
    places: new Map(vms.map(({ host, vmId, node, instanceId }) => [host.name, { vmId, node, birth: instanceId }])),
    template: templatesIn(input.facts.guests, input.proxmox)[0],
    warnings: [...server.warnings, ...waitingChanges(vms), ...late, ...kept],
  };
}

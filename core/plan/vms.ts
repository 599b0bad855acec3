import { Refusal, vmHosts, type Problem, type VmHost } from "../config";
import { serverFindings } from "./proxmox-checks";
import { templatesIn } from "./proxmox-facts";
import { REPLACE, changesTo, shapeOf } from "./vm-changes";
import { ownVms, ownershipProblems, type OwnVms } from "./vm-ownership";
import type { PlannedImage, PlannedVm, VmPlan, VmPlanInput } from "./vm-plan";

export type * from "./vm-plan";

/** A VM stays on its Proxmox node. A new one goes to the node with the fewest VMs of its roles, and then with the fewest VMs. */
function placeVms({ cluster, proxmox, facts, nonce }: VmPlanInput, own: OwnVms): PlannedVm[] {
  const online = facts.nodes.flatMap(({ node, status }) => (status === "online" ? node : [])).sort();
  const usable = proxmox.nodes.length > 0 ? proxmox.nodes.filter((node) => online.includes(node)) : online;
  const hosts = vmHosts(cluster);
  const placed = new Map(hosts.map((host) => [host, own.get(host.name)?.guest.node ?? host.vm.node]));
  const nonWorkerRoles = ({ roles }: VmHost): string[] => roles.filter((role) => role !== "worker");
  for (const host of hosts.toSorted((one, other) => nonWorkerRoles(other).length - nonWorkerRoles(one).length)) {
    if (placed.get(host) !== undefined) continue;
    const load = new Map(usable.map((node) => [node, 0]));
    for (const [other, node = ""] of placed) {
      const isPeer = nonWorkerRoles(other).some((role) => nonWorkerRoles(host).includes(role));
      if (load.has(node)) load.set(node, (load.get(node) ?? 0) + (isPeer ? hosts.length : 1));
    }
    placed.set(host, [...load].sort(([, one], [, other]) => one - other)[0]?.[0] ?? proxmox.nodes[0]);
  }
  return hosts.map((host) => {
    const { guest, instanceId = nonce } = own.get(host.name) ?? {};
    const shape = shapeOf(host.vm, proxmox);
    const changes = guest?.config ? [...changesTo(guest.config, shape)] : [];
    return { host, shape, guest, instanceId, changes, vmId: host.vm.vmId, node: placed.get(host) ?? "" };
  });
}

/** A copy is kept once it is there, and fetched only for a VM that is to be made. */
function planImages({ proxmox, clusterId, facts, nonce }: VmPlanInput, vms: readonly PlannedVm[]): PlannedImage[] {
  const { image, imageDatastore } = proxmox;
  if (image === undefined) return [];
  const stem = `slipway-${clusterId.replace(/\W/g, "")}-${image.sha256.slice(0, 12)}`;
  // Ubuntu's .img files are qcow2.
  const format = /\.(raw|vmdk)$/.exec(image.url)?.[1] ?? "qcow2";
  const copies = new Map<string, string[]>();
  for (const [index, { node, images = [], stores = [] }] of facts.nodes.entries()) {
    const present = images.map((volume) => volume.split("/").at(-1) ?? "").find((file) => file.startsWith(stem));
    const isNeeded = vms.some((vm) => vm.node === node && !vm.guest && !vm.host.vm.networkBoot);
    if (present === undefined && !isNeeded) continue;
    const isShared = stores.some(({ storage, shared }) => storage === imageDatastore && shared);
    const fileName = present ?? `${stem}-${nonce}${isShared ? "" : index}.${format}`;
    copies.set(fileName, [...(copies.get(fileName) ?? []), node]);
  }
  return [...copies].map(([fileName, nodes]) => ({ fileName, nodes }));
}

function birthSettingsOf({ cluster: { network }, proxmox }: VmPlanInput): Record<string, string> {
  const { image, template, poolId } = proxmox;
  const settings = {
    "machines.image": image?.sha256,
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
    const waiting = [...new Set(keys)].filter((key) => /^(cores|cpu|memory|scsi0)$/.test(key));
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
  const late = Object.entries(input.record?.birthSettings ?? {})
    .filter(([key, was]) => birthSettings[key] !== was)
    .map(([key, was]) => ({
      where: `slipway:${key}`,
      what: `only new VMs take it, and the others keep ${was}`,
      fix: `To give it to one of those, ${REPLACE}`,
    }));
  return {
    ...{ vms, images, birthSettings },
    places: new Map(vms.map(({ host, vmId, node, instanceId }) => [host.name, { vmId, node, birth: instanceId }])),
    template: templatesIn(input.facts.guests, input.proxmox)[0],
    warnings: [...server.warnings, ...waitingChanges(vms), ...late],
  };
}

/** Whether the server, and the token, can do what the plan needs. What no VM needs now is not asked for. */
import { vmHosts, type Site, type Problem, type Proxmox } from "../config";
import type { Findings } from "./host-checks";
import { GIB, diskOf, templatesIn, type Guest, type ProxmoxNode } from "./proxmox-facts";
import { SYSTEM_SLOT, shapeOf } from "./vm-changes";
import type { PlannedImage, PlannedVm, VmPlanInput } from "./vm-plan";

const VM_PRIVILEGES = [
  ...["VM.Allocate", "VM.Audit", "VM.PowerMgmt"],
  ...["CDROM", "CPU", "Cloudinit", "Disk", "HWType", "Memory", "Network", "Options"].map((part) => `VM.Config.${part}`),
];

const bridgePath = ({ bridge, vlanId }: Proxmox): string =>
  ["/sdn/zones/localnetwork", bridge, vlanId ?? []].flat().join("/");
const problem = (key: string, what: string, fix: string): Problem => ({ where: `slipway:machines.${key}`, what, fix });
const newOnes = (vms: readonly PlannedVm[]): PlannedVm[] => vms.filter(({ guest }) => guest === undefined);

/** Every path on which a privilege may be needed. */
export function accessPaths(
  cluster: Site,
  proxmox: Proxmox,
  nodes: readonly string[],
  guests: readonly Guest[],
): string[] {
  const vms = vmHosts(cluster).map(({ vm }) => vm);
  const stores = [
    proxmox.imageDatastore,
    ...vms.flatMap((vm) => shapeOf(vm, proxmox).disks.map(({ datastore }) => datastore)),
  ];
  return [
    ...["/", bridgePath(proxmox)],
    ...(proxmox.poolId === undefined ? [] : [`/pool/${proxmox.poolId}`]),
    ...[...vms.map(({ vmId }) => vmId), ...templatesIn(guests, proxmox).map(({ vmid }) => vmid)].map(
      (id) => `/vms/${id}`,
    ),
    ...stores.map((store) => `/storage/${store}`),
    ...nodes.map((node) => `/nodes/${node}`),
  ];
}

/** How much more of which store a VM takes. */
function growthOf({ guest, shape, changes }: PlannedVm): { datastore: string; gibibytes: number }[] {
  return guest
    ? changes.flatMap(({ growth }) => growth ?? [])
    : shape.disks.map(({ datastore, sizeGiB }) => ({ datastore, gibibytes: sizeGiB }));
}

function* privileges(
  { proxmox, facts }: VmPlanInput,
  vms: readonly PlannedVm[],
  images: readonly PlannedImage[],
): Iterable<Problem> {
  const missing = new Map<string, Set<string>>();
  const has = (path: string, privilege: string): boolean => facts.privileges.get(path)?.includes(privilege) ?? false;
  const need = (path: string, wanted: readonly string[], heldOn = [path]): void => {
    const lacking = wanted.filter((privilege) => !heldOn.some((each) => has(each, privilege)));
    if (lacking.length > 0) missing.set(path, new Set([...(missing.get(path) ?? []), ...lacking]));
  };
  const pool = proxmox.poolId === undefined ? undefined : `/pool/${proxmox.poolId}`;
  for (const vm of vms) {
    if (vm.guest?.vmid !== undefined && vm.guest.vmid !== vm.vmId) continue;
    need(pool ?? "/vms", VM_PRIVILEGES, [`/vms/${vm.vmId}`, ...(pool && !vm.guest ? [pool] : [])]);
    for (const { datastore } of growthOf(vm))
      need(`/storage/${datastore}`, ["Datastore.AllocateSpace", "Datastore.Audit"]);
  }
  const mayFetchAnywhere = has("/", "Sys.Audit") && has("/", "Sys.Modify");
  const making = newOnes(vms).map(({ node }) => facts.nodes.find((each) => each.node === node));
  if (making.length > 0) {
    if (pool) need(pool, ["Pool.Audit"]);
    for (const { vmid } of templatesIn(facts.guests, proxmox)) need(`/vms/${vmid}`, ["VM.Clone"]);
    // A VNet's path holds its zone. One that is listed is at least known to the token.
    const isVnet = making.some((node) =>
      node?.bridges?.some(({ iface, type }) => iface === proxmox.bridge && type === "vnet"),
    );
    if (!isVnet) need(bridgePath(proxmox), ["SDN.Use"]);
    for (const {
      nodes: [node],
    } of images) {
      need(`/storage/${proxmox.imageDatastore}`, [
        "Datastore.Allocate",
        "Datastore.AllocateTemplate",
        "Datastore.Audit",
      ]);
      if (!mayFetchAnywhere) need(`/nodes/${node}`, ["Sys.AccessNetwork"]);
    }
  }
  for (const [path, lacking] of missing) {
    const fix = "Grant that to the token's user, and to the token too if its privileges are separate";
    yield problem("apiToken", `the token lacks ${[...lacking].join(", ")} on ${path}`, fix);
  }
}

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

function* storeOn({ node, stores = [] }: ProxmoxNode, key: string, name: string, content: string): Iterable<Problem> {
  const store = stores.find(({ storage }) => storage === name);
  const others = stores.filter((each) => each.content.split(",").includes(content)).map(({ storage }) => storage);
  const instead = others.length > 0 ? `, or use ${others.join(" or ")}` : "";
  if (store === undefined)
    yield problem(key, `${node} has no storage ${name} that the token can see`, `Add it${instead}`);
  else if (!store.active) yield problem(key, `${name} is not active on ${node}`, `Enable it${instead}`);
  else if (!others.includes(name)) {
    yield problem(
      key,
      `${name} does not take ${content} content`,
      `Run pvesm set ${name} --content ${store.content},${content}${instead}`,
    );
  }
}

function* places({ proxmox, facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  const wanted = new Map<string, { gibibytes: number; free: number }>();
  for (const node of facts.nodes.filter(({ status }) => status === "online")) {
    const own = vms.filter((vm) => vm.node === node.node);
    for (const { datastore, gibibytes } of own.flatMap(growthOf)) {
      yield* storeOn(node, "datastore", datastore, "images");
      const store = node.stores?.find(({ storage, active }) => storage === datastore && active);
      const name = store?.shared ? datastore : `${datastore} on ${node.node}`;
      wanted.set(name, {
        gibibytes: gibibytes + (wanted.get(name)?.gibibytes ?? 0),
        free: (store?.avail ?? Infinity) / GIB,
      });
    }
    if (newOnes(own).length === 0) continue;
    if (proxmox.image) yield* storeOn(node, "imageDatastore", proxmox.imageDatastore, "import");
    const bridges = node.bridges?.map(({ iface }) => iface) ?? [];
    if (!bridges.includes(proxmox.bridge)) {
      const fix = `Add it${bridges.length > 0 ? `, or use ${bridges.join(" or ")}` : ""}`;
      yield problem("bridge", `${node.node} has no bridge ${proxmox.bridge} that the token can see`, fix);
    }
  }
  for (const [name, { gibibytes, free }] of wanted) {
    if (gibibytes <= free) continue;
    const what = `${name} has ${Math.floor(free)} GiB free, and the disks need ${Math.ceil(gibibytes)}`;
    yield problem("datastore", what, "Free some space, or lower vm.diskGiB");
  }
}

function* sources({ proxmox, facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  if (newOnes(vms).length === 0) return;
  const { poolId, template: name } = proxmox;
  if (poolId !== undefined && !facts.pools.includes(poolId)) {
    yield problem("poolId", `there is no pool ${poolId} that the token can see`, `Run pveum pool add ${poolId}`);
  }
  if (name === undefined) return;
  const [template, twin] = templatesIn(facts.guests, proxmox);
  if (template === undefined) {
    return yield problem(
      "template",
      `there is no template ${name} that the token can see`,
      "Give a template's ID or name, and grant VM.Audit on it",
    );
  }
  if (twin)
    return yield problem("template", `both ${template.vmid} and ${twin.vmid} are called ${name}`, "Give the ID");
  if (!template.config)
    return yield problem("template", `${name} is on ${template.node}, which is offline`, "Bring it back");
  const { values } = template.config;
  const disk = diskOf(values[SYSTEM_SLOT]);
  if (disk === undefined || Object.keys(values).some((key) => /^virtio\d/.test(key))) {
    return yield problem(
      "template",
      `${name} does not have ${SYSTEM_SLOT} as its only disk`,
      "Attach its system's disk there",
    );
  }
  for (const { host } of newOnes(vms).filter(({ host }) => host.vm.diskGiB < disk.sizeGiB)) {
    const what = `it is ${host.vm.diskGiB}, but the template's disk has ${disk.sizeGiB} GiB`;
    yield { where: `slipway:hosts.${host.name}.vm.diskGiB`, what, fix: `Give ${Math.ceil(disk.sizeGiB)} or more` };
  }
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

export function serverFindings(
  input: VmPlanInput,
  vms: readonly PlannedVm[],
  images: readonly PlannedImage[],
): Findings {
  const faults = [nodes, places, sources, privileges].flatMap((check) => [...check(input, vms, images)]);
  return {
    faults: [...new Map(faults.map((fault) => [`${fault.where} ${fault.what}`, fault])).values()],
    warnings: [...overcommitted(input, vms)],
  };
}

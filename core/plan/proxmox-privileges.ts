/** Whether the token may do what the plan needs. What no VM needs now is not asked for. */
import { vmHosts, type NetworkCard, type Problem, type Proxmox, type Site } from "../config";
import { diskOf, numbered, optionsOf, templatesIn, type Guest } from "./proxmox-facts";
import { SYSTEM_SLOT, cardsOf, shapeOf } from "./vm-changes";
import { bootingFromIso, growthOf, machinesProblem, newOnes } from "./vm-needs";
import type { ImagePlan, PlannedVm, VmPlanInput } from "./vm-plan";

type Link = Pick<NetworkCard, "bridge" | "vlanId">;

const VM_PRIVILEGES = [
  ...["VM.Allocate", "VM.Audit", "VM.PowerMgmt"],
  ...["CDROM", "CPU", "Cloudinit", "Disk", "HWType", "Memory", "Network", "Options"].map((part) => `VM.Config.${part}`),
];
const DISK_PRIVILEGES = ["Datastore.AllocateSpace", "Datastore.Audit"];
const IMAGE_PRIVILEGES = ["Datastore.Allocate", "Datastore.AllocateTemplate", "Datastore.Audit"];

const bridgePath = ({ bridge, vlanId }: Link): string =>
  ["/sdn/zones/localnetwork", bridge, vlanId ?? []].flat().join("/");

/** A clone begins with its template's cards, so it takes the right to use their bridges. */
function linksOf(template: Guest): Link[] {
  return numbered(template.config, "net").flatMap(([, text]) => {
    const { bridge, tag } = optionsOf(text, "model");
    return bridge === undefined ? [] : { bridge, vlanId: tag === undefined ? undefined : Number(tag) };
  });
}

/** Every path on which a privilege may be needed. */
export function accessPaths(
  cluster: Site,
  proxmox: Proxmox,
  nodes: readonly string[],
  guests: readonly Guest[],
): string[] {
  const vms = vmHosts(cluster).map(({ vm }) => vm);
  const templates = templatesIn(guests, proxmox);
  const disks = [
    ...vms.flatMap((vm) => shapeOf(vm).disks),
    ...templates.flatMap(({ config }) => diskOf(config?.values[SYSTEM_SLOT]) ?? []),
  ];
  return [
    ...["/", `/storage/${proxmox.imageDatastore}`],
    ...(proxmox.poolId === undefined ? [] : [`/pool/${proxmox.poolId}`]),
    ...[...vms.flatMap(cardsOf), ...templates.flatMap(linksOf)].map(bridgePath),
    ...[...vms.map(({ vmId }) => vmId), ...templates.map(({ vmid }) => vmid)].map((id) => `/vms/${id}`),
    ...disks.map(({ datastore }) => `/storage/${datastore}`),
    ...vms.flatMap(({ pciDevices }) => pciDevices.map((device) => `/mapping/pci/${device}`)),
    ...nodes.map((node) => `/nodes/${node}`),
  ];
}

export function* privilegeProblems(
  { cluster, proxmox, facts }: VmPlanInput,
  vms: readonly PlannedVm[],
  images: ImagePlan,
): Iterable<Problem> {
  const missing = new Map<string, Set<string>>();
  const has = (path: string, privilege: string): boolean => facts.privileges.get(path)?.includes(privilege) ?? false;
  const need = (path: string, wanted: readonly string[], heldOn = [path]): void => {
    const lacking = wanted.filter((privilege) => !heldOn.some((each) => has(each, privilege)));
    if (lacking.length > 0) missing.set(path, new Set([...(missing.get(path) ?? []), ...lacking]));
  };
  const pool = proxmox.poolId === undefined ? undefined : `/pool/${proxmox.poolId}`;
  const [template] = templatesIn(facts.guests, proxmox);
  // A VNet's path holds its zone. One that is listed is at least known to the token.
  const isVnet = ({ bridge }: Link): boolean =>
    facts.nodes.some(({ bridges }) => bridges?.some(({ iface, type }) => iface === bridge && type === "vnet"));
  for (const vm of vms) {
    if (vm.guest?.vmid !== undefined && vm.guest.vmid !== vm.vmId) continue;
    const isMoved = vm.cloneStore !== undefined && vm.node !== template?.node;
    const wanted = [...VM_PRIVILEGES, ...(isMoved ? ["VM.Migrate"] : [])];
    need(pool ?? "/vms", wanted, [`/vms/${vm.vmId}`, ...(pool && !vm.guest ? [pool] : [])]);
    for (const { datastore } of growthOf(vm)) need(`/storage/${datastore}`, DISK_PRIVILEGES);
  }
  for (const { host, cloneStore } of newOnes(vms)) {
    if (pool) need(pool, ["Pool.Audit"]);
    for (const device of host.vm.pciDevices) need(`/mapping/pci/${device}`, ["Mapping.Use"]);
    const links: Link[] = cardsOf(host.vm);
    if (template && cloneStore) {
      need(`/vms/${template.vmid}`, ["VM.Clone"]);
      need(`/storage/${cloneStore}`, DISK_PRIVILEGES);
      links.push(...linksOf(template));
    }
    for (const link of links.filter((each) => !isVnet(each))) need(bridgePath(link), ["SDN.Use"]);
  }
  const fetching = [...images.downloads, ...bootingFromIso(cluster, vms)];
  if (fetching.length + images.volumes.size + images.stale.length > 0) {
    need(`/storage/${proxmox.imageDatastore}`, IMAGE_PRIVILEGES);
  }
  if (!(has("/", "Sys.Audit") && has("/", "Sys.Modify"))) {
    for (const { node } of fetching) need(`/nodes/${node}`, ["Sys.AccessNetwork"]);
  }
  for (const [path, lacking] of missing) {
    const fix = "Grant that to the token's user, and to the token too if its privileges are separate";
    yield machinesProblem("apiToken", `the token lacks ${[...lacking].join(", ")} on ${path}`, fix);
  }
}

/** With Datastore.Allocate, Proxmox does not ask whose a volume is. */
export function* excessPrivileges({ facts }: VmPlanInput): Iterable<Problem> {
  const stores = facts.nodes.flatMap((node) => node.stores ?? []);
  const exposed = stores.filter(
    ({ storage, content }) =>
      /images|rootdir|backup/.test(content) &&
      facts.privileges.get(`/storage/${storage}`)?.includes("Datastore.Allocate"),
  );
  if (exposed.length === 0) return;
  const names = [...new Set(exposed.map(({ storage }) => storage))].join(" and ");
  const what = `with Datastore.Allocate, the token can read and delete every guest's disks and backups on ${names}`;
  yield machinesProblem("apiToken", what, "Give it the two roles of docs/proxmox.md, and set imageDatastore");
}

/** Whether the storages take what the plan puts on them. */
import type { Problem } from "../config";
import type { Findings } from "./host-checks";
import { GIB, type ProxmoxFacts, type ProxmoxNode, type Store } from "./proxmox-facts";
import { keyOf } from "./vm-changes";
import { bootingFromIso, growthOf } from "./vm-needs";
import type { ImagePlan, PlannedVm, VmPlanInput } from "./vm-plan";

/** On these a disk takes only what has been written to it. */
const THIN_TYPES = ["lvmthin", "rbd", "dir", "nfs", "cifs", "btrfs", "glusterfs"];
/** About what a system and Kubernetes have written once they are installed. */
const WRITTEN_AT_FIRST_GIB = 8;

const isThin = ({ storage, type }: Store, { sparseStores }: ProxmoxFacts): boolean =>
  THIN_TYPES.includes(type) || sparseStores.includes(storage);

function* storeOn({ node, stores = [] }: ProxmoxNode, where: string, name: string, content: string): Iterable<Problem> {
  const store = stores.find(({ storage }) => storage === name);
  const others = stores.filter((each) => each.content.split(",").includes(content)).map(({ storage }) => storage);
  const instead = others.length > 0 ? `, or use ${others.join(" or ")}` : "";
  if (store === undefined) {
    yield { where, what: `${node} has no storage ${name} that the token can see`, fix: `Add it${instead}` };
  } else if (!store.active) {
    yield { where, what: `${name} is not active on ${node}`, fix: `Enable it${instead}` };
  } else if (!others.includes(name)) {
    const fix = `Run pvesm set ${name} --content ${store.content},${content}${instead}`;
    yield { where, what: `${name} does not take ${content} content`, fix };
  }
}

interface Demand {
  readonly where: string;
  readonly store: Store;
  readonly whenFull: number;
  readonly atFirst: number;
}

export function storageFindings(input: VmPlanInput, vms: readonly PlannedVm[], images: ImagePlan): Findings {
  const { cluster, proxmox, facts } = input;
  const [faults, warnings]: [Problem[], Problem[]] = [[], []];
  const demands = new Map<string, Demand>();
  for (const node of facts.nodes.filter(({ status }) => status === "online")) {
    const own = vms.filter((vm) => vm.node === node.node);
    for (const vm of own) {
      for (const [index, { datastore, gibibytes }] of growthOf(vm).entries()) {
        const where = keyOf(vm.host, proxmox, "datastore", datastore);
        faults.push(...storeOn(node, where, datastore, "images"));
        const store = node.stores?.find(({ storage, active }) => storage === datastore && active);
        if (store === undefined) continue;
        const name = store.shared ? datastore : `${datastore} on ${node.node}`;
        const { whenFull = 0, atFirst = 0 } = demands.get(name) ?? {};
        const written = !vm.guest && index === 0 ? Math.min(gibibytes, WRITTEN_AT_FIRST_GIB) : 0;
        demands.set(name, { where, store, whenFull: whenFull + gibibytes, atFirst: atFirst + written });
      }
    }
    const contents = { import: images.volumes.has(node.node), iso: bootingFromIso(cluster, own).length > 0 };
    for (const [content] of Object.entries(contents).filter(([, isNeeded]) => isNeeded)) {
      faults.push(...storeOn(node, "slipway:machines.imageDatastore", proxmox.imageDatastore, content));
    }
  }
  for (const [name, { where, store, whenFull, atFirst }] of demands) {
    const free = (store.avail ?? Infinity) / GIB;
    if (whenFull <= free) continue;
    const what = `${name} has ${Math.floor(free)} GiB free, and the disks need ${Math.ceil(whenFull)}`;
    if (!isThin(store, facts)) faults.push({ where, what, fix: "Free some space, or lower vm.diskGiB" });
    else if (atFirst > free)
      faults.push({ where, what: `${what}, some ${atFirst} of them at once`, fix: "Free some space" });
    else
      warnings.push({
        where,
        what: `${what} when full`,
        fix: "Watch its use, since every guest on it fails once it is full",
      });
  }
  return { faults, warnings };
}

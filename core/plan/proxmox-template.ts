/** Whether the template can be cloned, and into what. */
import type { Problem, Vm } from "../config";
import { diskOf, numbered, optionsOf, templatesIn } from "./proxmox-facts";
import { SYSTEM_SLOT } from "./vm-changes";
import { machinesProblem } from "./vm-needs";
import type { PlannedVm, VmPlanInput } from "./vm-plan";

/** What a snippet of each kind takes the place of. One of the kind `vendor` only adds. */
const REPLACED_BY_SNIPPET = { user: "account, key and name", network: "address", meta: "instance ID" };

/** Proxmox clones to another node only from and to shared storage. So every clone is made beside its template, and then moved. */
export function cloneStoreOf({ proxmox, facts }: VmPlanInput, { datastore, networkBoot }: Vm): string | undefined {
  const [template] = templatesIn(facts.guests, proxmox);
  if (template === undefined || networkBoot) return undefined;
  const { stores = [] } = facts.nodes.find(({ node }) => node === template.node) ?? {};
  const isThere = stores.some(({ storage, active }) => storage === datastore && active);
  return isThere ? datastore : diskOf(template.config?.values[SYSTEM_SLOT])?.datastore;
}

export function* templateProblems({ proxmox, facts }: VmPlanInput, vms: readonly PlannedVm[]): Iterable<Problem> {
  const { template: name } = proxmox;
  const clones = vms.filter(({ guest, host }) => !guest && !host.vm.networkBoot);
  if (name === undefined || clones.length === 0) return;
  const problem = (what: string, fix: string): Problem => machinesProblem("template", what, fix);
  const [template, twin] = templatesIn(facts.guests, proxmox);
  if (template === undefined) {
    const fix = "Give a template's ID or name, and put it in the pool or grant VM.Audit on it";
    return yield problem(`there is no template ${name} that the token can see`, fix);
  }
  if (twin) return yield problem(`both ${template.vmid} and ${twin.vmid} are called ${name}`, "Give the ID");
  if (!template.config) return yield problem(`${name} is on ${template.node}, which is offline`, "Bring it back");
  const { values } = template.config;
  for (const [kind, replaced] of Object.entries(REPLACED_BY_SNIPPET)) {
    const snippet = optionsOf(values.cicustom, "user")[kind];
    if (snippet === undefined) continue;
    const what = `${name} has cicustom ${kind}=${snippet}, which would replace each VM's ${replaced}`;
    yield problem(what, "Remove that from the template, or make it a vendor snippet");
  }
  const disk = diskOf(values[SYSTEM_SLOT]);
  if (disk === undefined || numbered(template.config, "virtio").length > 0) {
    return yield problem(`${name} does not have ${SYSTEM_SLOT} as its only disk`, "Attach its system's disk there");
  }
  for (const { host } of clones.filter(({ host }) => host.vm.diskGiB < disk.sizeGiB)) {
    const what = `it is ${host.vm.diskGiB}, but the template's disk has ${disk.sizeGiB} GiB`;
    yield { where: `slipway:hosts.${host.name}.vm.diskGiB`, what, fix: `Give ${Math.ceil(disk.sizeGiB)} or more` };
  }
}

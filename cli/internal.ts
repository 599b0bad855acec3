/** What resources and the lab run. State holds these command lines, so a verb keeps its name and its input. */
import { json } from "node:stream/consumers";
import type { WipeOrder } from "../core/steps/wipe";
import type { VmOrder } from "../components/machines/proxmox/actions";
import type { FilesOrder } from "../components/machines/proxmox/images";
import type { Subject } from "../core/plan/deletes";
import { unpackOrder } from "../core/steps/packed";
import { load } from "./load";
import { labCommands, labVerbs } from "./load-lab";

let given: { readonly run?: string } | undefined;
const input = async <T>(): Promise<T> => (given = unpackOrder((await json(process.stdin)) as object)) as T;

const isLeaving = (subject: Subject): boolean => load("run").isLeaving(subject);

const VERBS: Readonly<Record<string, (...values: string[]) => Promise<void>>> = {
  errand: async () => load("operation").runOperation(await input()),
  "state-copy": async () => load("stateCopy").copyState(await input()),
  image: async () => load("crane").pushImage(await input()),
  load: async () => load("images").loadImages(await input()),
  "openshift-bootstrap": async () => load("bootstrap").finishBootstrap(await input()),
  "openshift-nodes": async () => load("nodes").admitNodes(await input()),
  "openshift-leavers": async () => load("leavers").retireNodes(await input()),
  "check-delete": async () => void isLeaving(await input()),
  async release() {
    const order = await input<WipeOrder>();
    if (isLeaving({ clusterId: order.clusterId })) await load("wipe").wipeOnDestroy("release", order);
  },
  async wipe() {
    const { clusterId, hosts } = await input<WipeOrder>();
    const leaving = hosts.filter(({ name }) => isLeaving({ clusterId, host: name }));
    if (leaving.length > 0) await load("wipe").wipeOnDestroy("wipe", { clusterId, hosts: leaving });
  },
  "vm-images": async () => load("vmImages").updateImages(await input()),
  async "vm-files-remove"() {
    const order = await input<FilesOrder>();
    if (isLeaving({ clusterId: order.clusterId })) await load("vmImages").removeFiles(order);
  },
  "vm-make": async () => load("newVm").makeVm(await input()),
  "vm-tune": async () => load("vms").tuneVm(await input()),
  async "vm-remove"() {
    const order = await input<VmOrder>();
    if (isLeaving({ clusterId: order.clusterId, host: order.host })) await load("vms").removeVm(order);
  },
  network: (id = "", root = "") => labCommands().network(id, root),
  "machine-up": async () => labVerbs().machineUp(await input()),
  "machine-down": async () => labVerbs().machineDown(await input()),
};

export async function internal(verb: string, values: string[]): Promise<void> {
  const action = VERBS[verb];
  if (action === undefined) throw new Error(`This Slipway does not know "${verb}". Upgrade it.`);
  // If Pulumi is killed its pipe closes. The operation then ends too, or it would run beside that of the next run.
  if (/^(errand|openshift-)/.test(verb)) process.stdout.on("error", () => process.exit(1));
  await action(...values);
  // The program looks for this in an operation's output, to know that Pulumi did not leave the operation out.
  if (given?.run !== undefined) console.log(`Done (run ${given.run}).`);
}

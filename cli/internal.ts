/** What resources and the lab run. State holds these command lines, so a verb keeps its name and its input. */
import { json } from "node:stream/consumers";
import { runErrand, type Errand } from "../components/errands/errand";
import { push, type PushOrder } from "../components/hosts/push";
import type { WipeOrder } from "../components/hosts/wipe";
import { finishBootstrap, type BootstrapOrder } from "../components/openshift-install/bootstrap";
import { reconcileNodes, type NodesOrder } from "../components/openshift-install/nodes";
import { removeVm, tuneVm, type TuneOrder, type VmOrder } from "../components/proxmox-vms/actions";
import { holdNetwork } from "../lab/lab";
import { Machine, type MachineOrder } from "../lab/machines";
import { Place } from "../lab/place";
import { wipeOnDestroy } from "./wipe";

const input = async <T>(): Promise<T> => (await json(process.stdin)) as T;

const VERBS: Readonly<Record<string, (...values: string[]) => Promise<void>>> = {
  errand: async () => runErrand(await input<Errand>()),
  "openshift-bootstrap": async () => finishBootstrap(await input<BootstrapOrder>()),
  "openshift-nodes": async () => reconcileNodes(await input<NodesOrder>()),
  push: async () => push(await input<PushOrder>()),
  release: async () => wipeOnDestroy("release", await input<WipeOrder>()),
  wipe: async () => wipeOnDestroy("wipe", await input<WipeOrder>()),
  "vm-tune": async () => tuneVm(await input<TuneOrder>()),
  "vm-remove": async () => removeVm(await input<VmOrder>()),
  network: (id, root = "") => holdNetwork(new Place(id), root),
  async "machine-up"() {
    const order = await input<MachineOrder>();
    await new Machine(new Place(), order.address).create(order);
  },
  async "machine-down"() {
    const { address, owner, revision } = await input<MachineOrder>();
    const machine = new Machine(new Place(), address);
    // Another host may have been made on its address since.
    const now = machine.order ?? { owner, revision };
    if (now.owner === owner && now.revision === revision) await machine.remove();
  },
};

export async function internal(verb: string, values: string[]): Promise<void> {
  const action = VERBS[verb];
  if (action === undefined) throw new Error(`This Slipway does not know "${verb}". Upgrade it.`);
  // With Pulumi gone nobody reads this, and the next run must not meet a second errand.
  if (/^(errand|openshift-)/.test(verb)) process.stdout.on("error", () => process.exit(1));
  await action(...values);
}

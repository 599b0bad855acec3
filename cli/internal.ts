/** What resources and the lab run. State holds these command lines, so a verb keeps its name and its input. */
import { json } from "node:stream/consumers";
import type { Machine, MachineOrder } from "../lab/machines";
import { load } from "./load";

const input = async <T>(): Promise<T> => (await json(process.stdin)) as T;

const machineAt = (address: string): Machine => new (load("machines").Machine)(new (load("place").Place)(), address);

const VERBS: Readonly<Record<string, (...values: string[]) => Promise<void>>> = {
  errand: async () => load("errand").runErrand(await input()),
  image: async () => load("crane").pushImage(await input()),
  load: async () => load("images").loadImages(await input()),
  "openshift-bootstrap": async () => load("bootstrap").finishBootstrap(await input()),
  "openshift-nodes": async () => load("nodes").reconcileNodes(await input()),
  push: async () => load("push").push(await input()),
  release: async () => load("wipe").wipeOnDestroy("release", await input()),
  wipe: async () => load("wipe").wipeOnDestroy("wipe", await input()),
  "vm-tune": async () => load("vms").tuneVm(await input()),
  "vm-remove": async () => load("vms").removeVm(await input()),
  network: (id, root = "") => load("network").holdNetwork(new (load("place").Place)(id), root),
  async "machine-up"() {
    const order = await input<MachineOrder>();
    await machineAt(order.address).create(order);
  },
  async "machine-down"() {
    const { address, owner, revision } = await input<MachineOrder>();
    const machine = machineAt(address);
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

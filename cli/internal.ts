/** What resources and the lab run. State holds these command lines, so a verb keeps its name and its input. */
import { json } from "node:stream/consumers";
import type { WipeOrder } from "../core/steps/wipe";
import type { VmOrder } from "../components/machines/proxmox/actions";
import type { Subject } from "../core/plan/deletes";
import type { Machine, MachineOrder } from "../lab/machines";
import { load } from "./load";

let given: { readonly run?: string } | undefined;
const input = async <T>(): Promise<T> => (given = (await json(process.stdin)) as object) as T;

const isLeaving = (subject: Subject): boolean => load("run").isLeaving(subject);

const machineAt = (address: string): Machine => new (load("machines").Machine)(new (load("place").Place)(), address);

const VERBS: Readonly<Record<string, (...values: string[]) => Promise<void>>> = {
  errand: async () => load("operation").runOperation(await input()),
  image: async () => load("crane").pushImage(await input()),
  load: async () => load("images").loadImages(await input()),
  "openshift-bootstrap": async () => load("bootstrap").finishBootstrap(await input()),
  "openshift-nodes": async () => load("nodes").reconcileNodes(await input()),
  push: async () => load("push").push(await input()),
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
  "vm-tune": async () => load("vms").tuneVm(await input()),
  async "vm-remove"() {
    const order = await input<VmOrder>();
    if (isLeaving({ clusterId: order.clusterId, host: order.host })) await load("vms").removeVm(order);
  },
  network: (id, root = "") => load("network").holdNetwork(new (load("place").Place)(id), root),
  async "machine-up"() {
    const order = await input<MachineOrder>();
    await machineAt(order.address).create(order);
  },
  async "machine-down"() {
    const { address, owner, revision } = await input<MachineOrder>();
    if (!isLeaving({ address })) return;
    const machine = machineAt(address);
    // Another host may have been made on its address since.
    const now = machine.order ?? { owner, revision };
    if (now.owner === owner && now.revision === revision) await machine.remove();
  },
};

export async function internal(verb: string, values: string[]): Promise<void> {
  const action = VERBS[verb];
  if (action === undefined) throw new Error(`This Slipway does not know "${verb}". Upgrade it.`);
  // With Pulumi gone nobody reads this, and the next run must not meet a second operation.
  if (/^(errand|openshift-)/.test(verb)) process.stdout.on("error", () => process.exit(1));
  await action(...values);
  // The program looks for this in an operation's output, to know that Pulumi did not leave the operation out.
  if (given?.run !== undefined) console.log(`Done (run ${given.run}).`);
}

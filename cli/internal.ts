/** What resources and the lab run. State holds these command lines, so a verb keeps its name and its input. */
import { json } from "node:stream/consumers";
import { push, type PushOrder } from "../components/hosts/push";
import type { WipeOrder } from "../components/hosts/wipe";
import { holdNetwork } from "../lab/lab";
import { Machine, type MachineOrder } from "../lab/machines";
import { Place } from "../lab/place";
import { wipeOnDestroy } from "./wipe";

const input = async <T>(): Promise<T> => (await json(process.stdin)) as T;

const VERBS: Readonly<Record<string, (...values: string[]) => Promise<void>>> = {
  push: async () => push(await input<PushOrder>()),
  release: async () => wipeOnDestroy("release", await input<WipeOrder>()),
  wipe: async () => wipeOnDestroy("wipe", await input<WipeOrder>()),
  network: (id, root = "") => holdNetwork(new Place(id), root),
  async "machine-up"() {
    const order = await input<MachineOrder>();
    await new Machine(new Place(), order.address).create(order);
  },
  async "machine-down"() {
    const { address, owner } = await input<MachineOrder>();
    const machine = new Machine(new Place(), address);
    if ((machine.order?.owner ?? owner) === owner) await machine.remove();
  },
};

export async function internal(verb: string, values: string[]): Promise<void> {
  const action = VERBS[verb];
  if (action === undefined) throw new Error(`This Slipway does not know "${verb}". Upgrade it.`);
  await action(...values);
}

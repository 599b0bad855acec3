/** What the resource of a lab machine runs. */
import { isLeaving } from "../core/steps/pulumi-run";
import { Machine, type MachineOrder } from "./machines";
import { Place } from "./place";

export async function machineUp(order: MachineOrder): Promise<void> {
  await new Machine(new Place(), order.address).create(order);
}

export async function machineDown({ address, owner, revision }: MachineOrder): Promise<void> {
  if (!isLeaving({ address })) return;
  const machine = new Machine(new Place(), address);
  // Another host may have been made on its address since.
  const now = machine.order ?? { owner, revision };
  if (now.owner === owner && now.revision === revision) await machine.remove();
}

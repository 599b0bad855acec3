import { withSessions } from "../../../core/inspect/ssh";
import { switchOffVm, type VmOrder } from "../../machines/proxmox/actions";
import { BastionClient, type BastionOrder } from "./bastion-client";

export interface BootstrapOrder extends BastionOrder {
  readonly machine: { readonly name: string; readonly address: string; readonly vm?: VmOrder };
  /** The bastion's steps that act differently once bootstrap is complete. */
  readonly replays: readonly { readonly command: string; readonly input: string }[];
}

/** Waits for the control planes to stand alone, and then retires the bootstrap machine. */
export async function finishBootstrap(order: BootstrapOrder): Promise<void> {
  const { machine, replays } = order;
  await withSessions(async (sessions) => {
    const bastion = new BastionClient(order, sessions);
    await bastion.until("bootstrap", () => bastion.watch("bootstrap-complete", 20));
    console.log(`Bootstrap is complete. Retiring ${machine.name}...`);
    for (const replay of replays) await bastion.call({ host: order.bastion, ...replay });
    await (machine.vm ? switchOffVm(machine.vm) : bastion.powerOff(machine.name, machine.address));
  });
}

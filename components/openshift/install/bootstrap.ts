import { messageOf } from "../../../core/config";
import { withSessions } from "../../../core/inspect/ssh";
import { switchOffVm, type VmOrder } from "../../machines/proxmox/actions";
import { BastionClient, type BastionOrder, type Replay } from "./bastion-client";
import { gatherLogs, progressOf, type Machine } from "./progress";

export interface BootstrapOrder extends BastionOrder {
  readonly machine: Machine & { readonly vm?: VmOrder };
  readonly masters: readonly Machine[];
  readonly hasOwnBalancer: boolean;
  /** The bastion's steps that act differently once bootstrap is complete. */
  readonly replays: readonly Replay[];
}

/** Waits for the control planes to stand alone, and then retires the bootstrap machine. */
export async function finishBootstrap(order: BootstrapOrder): Promise<void> {
  const { machine, masters, sshKey } = order;
  await withSessions(async (sessions) => {
    const bastion = new BastionClient(order, sessions);
    const whatIsLeft = async (): Promise<string | undefined> => {
      const said = await bastion.watch("bootstrap-complete", 20);
      return said === undefined ? said : [said, ...(await progressOf(bastion, machine, masters))].join("\n  ");
    };
    await bastion.until("bootstrap", whatIsLeft).catch(async (error: unknown) => {
      console.log("Gathering the installer's logs...");
      throw new Error(`${messageOf(error)}\n${await gatherLogs(bastion, machine, masters, sshKey)}`);
    });
    console.log(`Bootstrap is complete. Retiring ${machine.name}...`);
    await bastion.replay(order.replays);
    if (order.hasOwnBalancer)
      bastion.warn(`bootstrap is complete. Take ${machine.name} (${machine.address}) out of your balancer.`);
    await (machine.vm ? switchOffVm(machine.vm) : bastion.powerOff(machine.name, machine.address));
  });
}

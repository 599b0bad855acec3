import type { Cluster } from "../core/config";
import { proxmoxProvider } from "./proxmox";
import type { Known, Machines } from "./site";

export type MachineProvider = (
  name: string,
  cluster: Cluster,
  known: Known,
) => Machines<Cluster> | Promise<Machines<Cluster>>;

// eslint-disable-next-line @typescript-eslint/no-require-imports -- Only a stack in the lab loads the lab's code.
const labProvider: MachineProvider = (...given) => (require("../lab") as typeof import("../lab")).labProvider(...given);

export function machineProviderOf({ machines }: Cluster): MachineProvider | undefined {
  return { existing: undefined, lab: labProvider, proxmox: proxmoxProvider }[machines.provider];
}

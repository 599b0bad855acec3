/** Tells how far each machine has got with bootstrap. */
import { messageOf } from "../../../core/config";
import type { BastionClient } from "./bastion-client";

export interface Machine {
  readonly name: string;
  readonly address: string;
}

/** From the last sign of life to the first: a port that is open, or a path that the bastion has served. */
const STAGES: readonly (readonly [sign: string, meaning: string])[] = [
  ["6443", "runs an API server"],
  ["22623", "serves machine configs, but has no API server yet"],
  ["10250", "runs its kubelet, but has no API server yet"],
  ["22", "runs CoreOS, but no kubelet yet: it may be pulling images"],
  ["ignition:200", "has taken its Ignition file, and has not answered since"],
  ["ignition:403", "was refused its Ignition file: it has had its one turn"],
  ["coreos:200", "has fetched CoreOS, but not its Ignition file: see its console"],
  ["mac:200", "has fetched its boot script, but not CoreOS"],
];
const SILENT = "has asked the bastion for nothing: check its power, boot order and MAC address";
const NEEDS_BOOTSTRAP = ". Its first boot waits for port 22623 of api-int";

export async function progressOf(
  bastion: BastionClient,
  bootstrap: Machine,
  masters: readonly Machine[],
): Promise<string[]> {
  const machines = [bootstrap, ...masters];
  const said = await bastion.run("progress", { machine: machines.map(({ address }) => address) });
  const lines = said.split("\n");
  return machines.map((machine) => {
    const [sign, meaning = SILENT] =
      STAGES.find(([each]) => lines.includes(`@slipway ${machine.address} ${each}`)) ?? [];
    return `${machine.name} ${meaning}${sign === "ignition:200" && machine !== bootstrap ? NEEDS_BOOTSTRAP : ""}`;
  });
}

/** Gives what the installer makes of the logs and where they are, or why there are none. */
export function gatherLogs(
  bastion: BastionClient,
  bootstrap: Machine,
  masters: readonly Machine[],
  key: string,
): Promise<string> {
  return bastion
    .run("gather-logs", { key, bootstrap: bootstrap.address, master: masters.map(({ address }) => address) })
    .then((said) => said.split("@slipway output\n").at(-1)?.trim() ?? "", messageOf);
}

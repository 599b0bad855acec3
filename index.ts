import { Refusal } from "./core/config";
import { labProvider } from "./lab";
import { kubernetes, type Outputs } from "./stacks/kubernetes";
import { proxmoxProvider } from "./stacks/proxmox";
import { runErrorOf } from "./stacks/refusal";
import { loadStack, survey } from "./stacks/survey";

const NAME = "cluster";

export = async function main(): Promise<Outputs> {
  try {
    const cluster = loadStack();
    const provider = { existing: undefined, lab: labProvider, proxmox: proxmoxProvider }[cluster.machines.provider];
    return kubernetes(NAME, await survey(NAME, cluster, provider));
  } catch (error) {
    throw error instanceof Refusal ? runErrorOf(error) : error;
  }
};

import { Refusal } from "./core/config";
import { external } from "./stacks/external";
import { kubernetes } from "./stacks/kubernetes";
import { openshift } from "./stacks/openshift";
import { proxmoxProvider } from "./stacks/proxmox";
import { runErrorOf } from "./stacks/refusal";
import { loadStack } from "./stacks/site";
import { survey, type MachineProvider } from "./stacks/survey";

const NAME = "cluster";

// eslint-disable-next-line @typescript-eslint/no-require-imports -- Only a stack in the lab loads the lab's code.
const labProvider: MachineProvider = (...given) => (require("./lab") as typeof import("./lab")).labProvider(...given);

export = async function main(): Promise<object> {
  try {
    const cluster = loadStack();
    if ("openshift" in cluster) return await openshift(NAME, cluster);
    if ("externalCluster" in cluster) return await external(NAME, cluster);
    const provider = { existing: undefined, lab: labProvider, proxmox: proxmoxProvider }[cluster.machines.provider];
    return await kubernetes(NAME, await survey(NAME, cluster, provider));
  } catch (error) {
    throw error instanceof Refusal ? runErrorOf(error) : error;
  }
};

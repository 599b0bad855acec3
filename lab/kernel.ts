import { existsSync, readFileSync } from "node:fs";
import { release } from "node:os";
import { createInterface } from "node:readline/promises";
import { gunzipSync } from "node:zlib";
import { refuse } from "../core/config";
import { run } from "../core/supply/run";

interface Change {
  readonly reason: string;
  readonly commands: readonly string[];
  /** Without the others a small lab may still work. */
  readonly isRequired: boolean;
}

const LEAST_INOTIFY_INSTANCES = 512;

/** What the machines cannot do for themselves, since they share this kernel. */
function missingChanges(): Change[] {
  const instances = Number(readFileSync("/proc/sys/fs/inotify/max_user_instances", "utf8"));
  const filters = ["iptables", "ip6tables", "arptables"].map((table) => `net.bridge.bridge-nf-call-${table}=0`);
  const bridgeFilter = {
    reason: "Flannel needs the module br_netfilter",
    // Once loaded it sends this machine's own bridged traffic through its firewall, which may cut VMs off.
    commands: ["modprobe br_netfilter", `sysctl -q ${filters.join(" ")}`],
    isRequired: true,
  };
  const inotify = {
    reason: `${instances} inotify instances are too few for several kubelets`,
    commands: ["sysctl -q fs.inotify.max_user_instances=8192"],
    isRequired: false,
  };
  return [
    ...(existsSync("/proc/sys/net/bridge") ? [] : [bridgeFilter]),
    ...(instances >= LEAST_INOTIFY_INSTANCES ? [] : [inotify]),
  ];
}

/** kube-network-policies takes its packets from that queue. A kernel that does not say how it was built is taken to have it. */
export function lacksNftQueue(): boolean {
  if (existsSync("/proc/config.gz"))
    return !/^CONFIG_NFT_QUEUE=/m.test(String(gunzipSync(readFileSync("/proc/config.gz"))));
  const config = `/boot/config-${release()}`;
  return existsSync(config) && !/^CONFIG_NFT_QUEUE=/m.test(readFileSync(config, "utf8"));
}

async function isAllowed(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return /^(y|yes)?$/i.test((await terminal.question(question).finally(() => terminal.close())).trim());
}

/** The kernel is the user's own, so nothing in it is changed without asking. */
export async function prepareKernel(): Promise<void> {
  const changes = missingChanges();
  if (changes.length === 0) return;
  const what = `its machines share this kernel, and ${changes.map(({ reason }) => reason).join(", and ")}`;
  const commands = changes.flatMap((change) => change.commands);
  const question = `The lab: ${what}.\n  ${commands.join("\n  ")}\nRun these now? They last until the next reboot. [Y/n] `;
  if (await isAllowed(question)) {
    for (const command of commands) await run(["sh", "-c", command]);
    return;
  }
  const fix = `Run ${commands.map((command) => `sudo ${command}`).join(" && ")}`;
  if (changes.some(({ isRequired }) => isRequired)) refuse("the lab", what, fix);
  console.error(`The lab: ${what}. ${fix}.`);
}

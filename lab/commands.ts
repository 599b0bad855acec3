import { existsSync, readdirSync } from "node:fs";
import { isIPv4, type AddressInfo } from "node:net";
import { delimiter } from "node:path";
import { Refusal, checkStackFile, refuse, type Cluster } from "../core/config";
import { versionsOf } from "../core/config/versions";
import { Lab, SUDO, holdNetwork, removeLab, requireLabHost } from "./lab";
import { MIRROR_PORT, mirrorSettings, serveMirror } from "./mirror";
import { Place } from "./place";
import { isOnPath, runAttached, type Command } from "../core/supply/run";
import { chooseSource, shellcheckFolder, toolsPath } from "./supply";
import { ansibleFolder, registries } from "./supply/registries";
import { stock, stockOf } from "./supply/stock";
import { plainCluster, withLabAddons, withLabContainerd } from "./supply/versions";

export { withLabLogin } from "./adapt";

const SELF: Command = [process.execPath, process.argv[1] ?? ""];

/** Nothing can be fetched from inside the lab, so it is stocked for this folder's stacks first. */
function labStacks(): Cluster[] {
  return readdirSync(".")
    .filter((name) => /^Pulumi\..+\.yaml$/.test(name))
    .flatMap((file) => {
      try {
        const cluster = checkStackFile(file);
        return "kubernetes" in cluster && cluster.machines.provider === "lab" ? [withLabContainerd(cluster)] : [];
      } catch (error) {
        // Preview reports it, to whoever uses that stack.
        if (error instanceof Refusal) return [];
        throw error;
      }
    });
}

/** Runs commands in the lab, one after the other, until one fails. */
async function inLab(...commands: Command[]): Promise<boolean> {
  const stacks = labStacks();
  const lab = await Lab.open(
    new Place(),
    (stacks.length > 0 ? stacks : [plainCluster()]).map((cluster) => versionsOf(withLabAddons(cluster))),
    stacks.some(({ registry, modules }) => registry ?? modules),
  );
  try {
    for (const command of commands) {
      process.exitCode = await runAttached(lab.place.inside(command), lab.env);
      if (process.exitCode !== 0) return false;
    }
    return true;
  } finally {
    await lab.leave();
  }
}

/** Runs this `slipway` command again in the folder's lab. Tells whether there is one that it has not tried yet. */
export async function repeatInLab(): Promise<boolean> {
  const place = new Place();
  if (place.isEntered || !existsSync(place.folder)) return false;
  console.error("Using this folder's lab.");
  await inLab([...SELF, ...process.argv.slice(2)]);
  return true;
}

export const network = (id: string, root: string): Promise<void> => holdNetwork(new Place(id), root);

export async function start(): Promise<void> {
  requireLabHost();
  checkStackFile("Pulumi.dev.yaml");
  const began = Date.now();
  process.env.SLIPWAY_SOURCES = (await chooseSource()).name;
  if (process.env.SLIPWAY_SOURCES === "registries") {
    console.log("The lab takes its programs from package registries, with stand-ins for Pulumi's plugins.");
  }
  const isUp = await inLab(
    ["pulumi", "stack", "select", "--create", "dev"],
    [...SELF, "up", "--stack", "dev", ...(process.stdin.isTTY ? [] : ["--yes"])],
    [...SELF, "verify", "--stack", "dev"],
  );
  if (!isUp) return;
  const slipway = `${process.env.SUDO_USER === undefined ? "" : `${SUDO} `}npx slipway`;
  console.log(`The cluster is ready, after ${Math.round((Date.now() - began) / 1000)} s. From here:
  ${slipway} lab shell    a shell in which kubectl and pulumi work on it
  ${slipway} lab down     remove it`);
}

export async function shell([program = process.env.SHELL ?? "bash", ...values]: string[]): Promise<void> {
  await inLab([program, ...values]);
}

export async function down(): Promise<void> {
  await removeLab();
  console.log("The lab is gone. Its caches stay.");
}

export async function mirror({ listen }: { listen: string }): Promise<void> {
  const [, host = "", port = MIRROR_PORT] = /^([\d.]+)(?::(\d+))?$/.exec(listen.trim()) ?? [];
  if (!isIPv4(host) || host === "0.0.0.0" || Number(port) > 65535) {
    refuse("--listen", `"${listen}" is not valid`, "Give the IPv4 address at which the hosts reach this machine");
  }
  requireLabHost();
  const source = await chooseSource();
  for (const cluster of [plainCluster(), ...labStacks()]) await stock(source, versionsOf(cluster));
  const server = await serveMirror(stockOf(source.name), host, Number(port));
  console.log(JSON.stringify(mirrorSettings(`http://${host}:${(server.address() as AddressInfo).port}`)));
}

export async function runWithTools([program = "", ...values]: string[]): Promise<void> {
  const folders = [
    await toolsPath(registries),
    ...(isOnPath("shellcheck") ? [] : [await shellcheckFolder()]),
    ...(isOnPath("ansible-inventory") ? [] : [await ansibleFolder()]),
  ];
  const env = { ...process.env, PATH: folders.join(delimiter), SLIPWAY_SOURCES: "registries" };
  process.exitCode = await runAttached([program, ...values], env);
}

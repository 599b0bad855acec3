import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { withScratch } from "../../../core/supply/cache";
import { publish } from "../../../lab/supply/publish";
import { conda } from "../../../lab/supply/registries";
import { partsOf } from "../proxmox/vms";
import { openshiftRelease } from "../releases";
import { startControlPlane } from "./control-plane";

export const DOMAIN = "lab.example.internal";
export const BASTION = "192.168.101.9";
const sumOf = (content) => createHash("sha256").update(content).digest("hex");

/** Lays the real oc, the stand-in installer and three files in CoreOS's place out as upstream does. */
async function stockMirror(bench, openshift, kubeconfig) {
  const inMirror = (url) => join("mirror", url.replace("https://", ""));
  const parts = ["kernel", "initramfs", "rootfs"].map((part) => {
    const location = `https://coreos.example.com/live-${part}`;
    bench.write(inMirror(location), `the ${part}`);
    return [part, { location, sha256: sumOf(`the ${part}`) }];
  });
  const stream = {
    architectures: { x86_64: { artifacts: { metal: { formats: { pxe: Object.fromEntries(parts) } } } } },
  };
  const settings = `\nADMIN_KUBECONFIG=${btoa(kubeconfig)} STREAM=${btoa(JSON.stringify(stream))}\n`;
  bench.write(
    "programs/openshift-install",
    readFileSync(join(__dirname, "openshift-install"), "utf8").replace("\n", settings),
    0o755,
  );
  symlinkSync(join(await conda("4.20.2", "openshift-cli"), "oc"), bench.path("programs/oc"));
  await withScratch(async (root) => {
    await publish(root, openshiftRelease(openshift), bench.path("programs"));
    cpSync(root, bench.path("mirror"), { recursive: true });
  });
}

/** Starts all that stands in for OpenShift. */
export async function startWorld(bench, openshift) {
  await stockMirror(bench, openshift, await startControlPlane(bench, DOMAIN, openshift.version));
  mkdirSync(bench.path("on"));
  await bench.serve(["node", "--require", "tsx/cjs", join(__dirname, "world.ts")]);
}

export function switchOn(bench, name, address, mac) {
  const machine = { name: `${name}.${DOMAIN}`, address, bastion: BASTION, mac: mac.toLowerCase().replaceAll(":", "-") };
  bench.write(`on/${name}@${Date.now()}`, JSON.stringify(machine));
}

export const poweredOn = (bench) => readdirSync(bench.path("on")).map((file) => file.split("@")[0]);

/** Makes the VMs that have no cloud-init into stand-ins for CoreOS. Their MAC address holds their IP address. */
export function withCoreOs(bench, labPower) {
  const switchOff = ({ config }) => {
    const own = readdirSync(bench.path("on")).filter((file) => file.startsWith(`${config.name}@`));
    for (const file of own) rmSync(bench.path("on", file));
  };
  const start = ({ config }) => {
    const mac = partsOf(config.net0).virtio;
    switchOn(bench, config.name, [...Buffer.from(mac.replaceAll(":", ""), "hex").subarray(2)].join("."), mac);
  };
  const own = { start, stop: switchOff, erase: switchOff };
  const either =
    (action) =>
    (vm, ...more) =>
      (vm.config.ipconfig0 ? labPower : own)[action](vm, ...more);
  return Object.fromEntries(Object.keys(own).map((action) => [action, either(action)]));
}

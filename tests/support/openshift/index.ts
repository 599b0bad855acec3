import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { withScratch } from "../../../core/supply/cache";
import { publish } from "../../../lab/supply/publish";
import { conda, registries } from "../../../lab/supply/registries";
import { LAB_VERSIONS } from "../../../lab/supply/versions";
import { eventually } from "../bench";
import { succeed } from "../project";
import { partsOf } from "../proxmox/vms";
import { openshiftRelease } from "../releases";
import { startControlPlane } from "./control-plane";

export const DOMAIN = "lab.example.internal";
export const BASTION = "192.168.101.9";
const sumOf = (content) => createHash("sha256").update(content).digest("hex");

/** Lays the real oc, the stand-in installer and three files in CoreOS's place out as upstream does. */
async function stockMirror(bench, release, kubeconfig, build = "") {
  const inMirror = (url) => join("mirror", url.replace("https://", ""));
  const parts = ["kernel", "initramfs", "rootfs"].map((part) => {
    const location = `https://coreos.example.com/${build}live-${part}`;
    bench.write(inMirror(location), `the ${build}${part}`);
    return [part, { location, sha256: sumOf(`the ${build}${part}`) }];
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
  rmSync(bench.path("programs/oc"), { force: true });
  symlinkSync(join(await conda("4.20.2", "openshift-cli"), "oc"), bench.path("programs/oc"));
  await withScratch(async (root) => {
    await publish(root, release, bench.path("programs"));
    cpSync(root, bench.path("mirror"), { recursive: true });
  });
}

/** The mirror then has this release too, with another CoreOS. */
export const publishUpdate = (bench, openshift) =>
  stockMirror(
    bench,
    openshiftRelease(openshift),
    readFileSync(bench.path("admin.conf"), "utf8"),
    `${openshift.version}-`,
  );

/** Starts all that stands in for OpenShift. */
export async function startWorld(bench, openshift, release = openshiftRelease(openshift)) {
  await stockMirror(bench, release, await startControlPlane(bench, DOMAIN, openshift.version));
  mkdirSync(bench.path("on"));
  bench.env.ETCDCTL = join(await registries.programs("etcd", LAB_VERSIONS.etcd), "etcdctl");
  await bench.serve(["node", "--require", "tsx/cjs", join(__dirname, "world.ts")]);
  // It says why a machine did not boot, which a run only sees as a long wait.
  bench.started.at(-1).stdout.on("data", (text) => process.stdout.write(text));
}

export function switchOn(bench, name, address, mac, iso = undefined) {
  const machine = {
    name: `${name}.${DOMAIN}`,
    address,
    iso,
    bastion: BASTION,
    mac: mac.toLowerCase().replaceAll(":", "-"),
  };
  bench.write(`on/${name}@${Date.now()}`, JSON.stringify(machine));
}

/** A bare-metal machine of the stack file, by the last number of its address. */
export const metal = (number, roles) => ({
  ...{ address: `192.168.101.${number}`, roles },
  ...{ macAddress: `02:00:00:00:00:${number}`, installDisk: "/dev/disk/by-id/nvme-lab" },
});

function switchAllOn(bench, hosts) {
  for (const [name, { address, macAddress }] of Object.entries(hosts)) switchOn(bench, name, address, macAddress);
}

/** Runs `pulumi up`, and switches the machines on once the run waits in this operation. */
export async function upSwitchingOn(bench, operation, hosts) {
  const { result, done } = bench.launch(["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"]);
  let ended = false;
  void done.then(() => (ended = true));
  await eventually(
    () => ended || expect(result.said).toMatch(new RegExp(`cluster-${operation} (creating|updating)`)),
    600,
  );
  switchAllOn(bench, hosts);
  const said = await succeed(done);
  bench.transcript += said;
  return said;
}

export const poweredOn = (bench) => readdirSync(bench.path("on")).map((file) => file.split("@")[0]);

/** Makes the VMs that have no cloud-init into stand-ins for CoreOS. Their MAC address holds their IP address. */
export function withCoreOs(bench, labPower) {
  const switchOff = ({ config }) => {
    const own = readdirSync(bench.path("on")).filter((file) => file.startsWith(`${config.name}@`));
    for (const file of own) rmSync(bench.path("on", file));
  };
  const start = ({ config, iso }) => {
    const mac = partsOf(config.net0).virtio;
    switchOn(bench, config.name, [...Buffer.from(mac.replaceAll(":", ""), "hex").subarray(2)].join("."), mac, iso);
  };
  const own = { start, stop: switchOff, erase: switchOff };
  const either =
    (action) =>
    (vm, ...more) =>
      (vm.config.ipconfig0 ? labPower : own)[action](vm, ...more);
  return Object.fromEntries(Object.keys(own).map((action) => [action, either(action)]));
}

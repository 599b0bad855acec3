import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { refuse } from "../core/config";
import type { Versions } from "../core/config/versions";
import { prepareKernel } from "./kernel";
import { Machine } from "./machines";
import { MIRROR_PORT, serveMirror } from "./mirror";
import { Place } from "./place";
import { end, living, remember, startDetached, until } from "./processes";
import { run } from "../core/supply/run";
import { chooseSource, toolsPath } from "./supply";
import { needPackages } from "./supply/needs";
import { stock, stockOf } from "./supply/stock";
import { LAB_VERSIONS } from "./supply/versions";
import { packagePath } from "../core/package";

/** Lab state holds nothing worth a secret, and `Pulumi.dev.yaml` carries the salt that goes with this. */
export const PASSPHRASE = "slipway-lab";

/** sudo drops the user's `PATH`, and with it a Node that nvm installed. */
export const SUDO = 'sudo env "PATH=$PATH"';

export function requireLabHost(): void {
  if (process.platform !== "linux") {
    throw new Error("The lab needs Linux, so run this in a Linux VM, or point a stack at hosts of your own.");
  }
  if (process.getuid?.() !== 0) {
    throw new Error(`The lab needs root to make machines, so run this again after ${SUDO}.`);
  }
  // A Debian user's PATH lacks these, and sudo has just been told to keep that PATH.
  const folders = (process.env.PATH ?? "").split(delimiter);
  process.env.PATH = [...new Set([...folders, "/usr/sbin", "/sbin"])].join(delimiter);
}

/** The process that holds a lab's network. It is started in a namespace of its own, which has no route out. */
export async function holdNetwork(place: Place, root: string): Promise<void> {
  await run(["ip", "link", "set", "lo", "up"]);
  // Without an address of its own a bridge takes a port's, which changes as machines come and go.
  await run(["ip", "link", "add", "lab", "address", "02:01:00:00:00:01", "up", "type", "bridge"]);
  await serveMirror(root, "0.0.0.0", MIRROR_PORT);
  remember(place.path("mirror.pid"));
}

/** A lab that is open: its tools are set up, its network and mirror exist, and its machines run. */
export class Lab {
  private constructor(
    readonly place: Place,
    /** What a command in the lab runs with. */
    readonly env: NodeJS.ProcessEnv,
  ) {}

  /**
   * @param wanted The versions that the mirror must hold, beside the lab's own.
   * @param applications Whether anything is installed on top of a cluster, which takes more tools.
   */
  static async open(place = new Place(), wanted: readonly Versions[] = [], applications = false): Promise<Lab> {
    requireLabHost();
    await prepareKernel();
    await needPackages({ ip: "iproute2", "ssh-keygen": "openssh-client", nsenter: "util-linux" });
    const source = await chooseSource();
    const path = await toolsPath(source, applications);
    for (const versions of [LAB_VERSIONS, ...wanted]) await stock(source, versions);

    for (const name of ["users", "state"]) mkdirSync(place.path(name), { recursive: true, mode: 0o700 });
    remember(place.path("users", `${process.pid}`));
    for (const key of ["key", "host-key"].map((name) => place.path(name))) {
      if (!existsSync(key)) await run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", key]);
    }
    for (const [name, component] of [
      ["runc", "runc"],
      ["kubectl", "kubernetes"],
    ] as const) {
      if (existsSync(place.path(name))) continue;
      rmSync(place.path(name), { force: true });
      symlinkSync(join(await source.programs(component, LAB_VERSIONS[component]), name), place.path(name));
    }
    if (place.network === undefined) await Lab.connect(place, stockOf(source.name));

    const { KUBECONFIG: _, PULUMI_CONFIG_PASSPHRASE_FILE: __, PULUMI_STACK: ___, ...inherited } = process.env;
    return new Lab(place, {
      ...inherited,
      PATH: [packagePath("lab/bin"), path].join(delimiter),
      SLIPWAY_LAB: place.id,
      SLIPWAY_LAB_FOLDER: place.folder,
      SLIPWAY_SOURCES: source.name,
      PULUMI_HOME: place.path("pulumi"),
      // Pulumi rewrites its metadata files in place, and cannot read a state whose metadata a kill has left empty.
      PULUMI_BACKEND_URL: `file://${place.path("state")}?metadata=skip`,
      PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      // Nothing in the lab can reach a proxy, and Pulumi would still ask it for the cluster's addresses.
      ...{ no_proxy: "*", NO_PROXY: "*" },
    });
  }

  /** Machines that outlived their network, as after a crash or a reboot, boot again on the new one. */
  private static async connect(place: Place, root: string): Promise<void> {
    const machines = Machine.all(place);
    await Promise.all(machines.map((machine) => machine.stop()));
    const holder = [process.execPath, packagePath("bin/slipway.js"), "internal", "network", place.id, root];
    startDetached(
      ["flock", "-n", "-F", place.path("mirror.lock"), "unshare", "--net", ...holder],
      place.path("mirror.log"),
    );
    if (!(await until(60, () => place.network))) {
      const said = readFileSync(place.path("mirror.log"), "utf8").trim();
      refuse("the lab", `its network did not start (${said})`, "Use a host on which root may make namespaces");
    }
    await Promise.all(machines.map((machine) => machine.start()));
  }

  /** The last to leave a lab that has no machines takes its network and mirror down. */
  async leave(): Promise<void> {
    const { place } = this;
    if (!existsSync(place.path("users"))) return;
    rmSync(place.path("users", `${process.pid}`), { force: true });
    const isInUse = readdirSync(place.path("users")).some((name) => living(place.path("users", name)));
    if (!isInUse && Machine.all(place).length === 0) await end(place.path("mirror.pid"));
  }
}

export async function removeLab(place = new Place()): Promise<void> {
  requireLabHost();
  await Promise.all(Machine.all(place).map((machine) => machine.remove()));
  await end(place.path("mirror.pid"));
  rmSync(place.folder, { recursive: true, force: true });
}

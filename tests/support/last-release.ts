/** An earlier release, installed in a bench's project, and the move from it to this checkout. */
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { artifactsOf } from "../../core/supply/artifacts";
import { ARCHITECTURE } from "../../core/supply/source";
import { stockOf } from "../../lab/supply/stock";
import { PACKAGES_KEY } from "../../lab/supply/system";
import { LAB_VERSIONS } from "../../lab/supply/versions";
import { ROOT } from "./needs";
import { attempt, succeed } from "./project";

export const LAST_RELEASE = "7493190";
/** The last commit in which each step of a node was a resource of its own. */
export const BEFORE_NODES = "9a4d1aa";
const FOLDER = "slipway";

export async function installCommit(bench, commit) {
  const folder = bench.path(FOLDER);
  mkdirSync(folder);
  const unpack = `git archive ${commit} | tar --extract --directory "$0"`;
  await succeed(attempt(["bash", "-eo", "pipefail", "-c", unpack, folder], { cwd: ROOT }));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  rmSync(bench.path("program.js"));
  symlinkSync(join(folder, "program.js"), bench.path("program.js"));
  if (bench.stackFile) bench.configure({ "slipway:addons": undefined });
}

/** Gives the config with which it runs on this checkout's mirror, whose checksums of runc and Flannel it cannot read. */
export async function installLastRelease(bench) {
  await installCommit(bench, LAST_RELEASE);
  const { kubernetes, etcd, containerd, runc, cniPlugins, flannel, coredns } = LAB_VERSIONS;
  const pins = ["runc", "flannel"].map((name) => {
    const url = artifactsOf(LAB_VERSIONS)[name].url.replaceAll("{arch}", ARCHITECTURE);
    const file = readFileSync(join(stockOf(bench.env.SLIPWAY_SOURCES), url.replace("https://", "")));
    return [basename(url), createHash("sha256").update(file).digest("hex")];
  });
  return {
    "slipway:kubernetes": { version: kubernetes, flannel: { version: flannel }, dns: { version: coredns } },
    "slipway:addons": undefined,
    "slipway:etcd": { version: etcd },
    "slipway:containerd": { version: containerd, runcVersion: runc, cniPluginsVersion: cniPlugins },
    "slipway:downloads": { checksums: Object.fromEntries(pins), packagesKey: undefined },
  };
}

/** The `slipway` command of whichever release is installed. */
export const installedSlipway = (bench, ...words) => bench.run(["node", join(FOLDER, "bin/slipway.js"), ...words]);

/** In place, as `git pull` and `npm install` do it, so that the commands in the state now run this checkout. The changelog asks for the keys. */
export function installThisRelease(bench) {
  rmSync(bench.path(FOLDER), { recursive: true });
  symlinkSync(ROOT, bench.path(FOLDER));
  bench.configure({ "slipway:downloads": { packagesKey: PACKAGES_KEY } });
  bench.configure((config) =>
    config["slipway:kubernetes"] ? { ...config, "slipway:addons": { networkPolicy: false } } : config,
  );
}

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../../core/steps/spec";
import { CACHE, cached } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
import { ARCHITECTURE } from "../../core/supply/source";
import { needPackages } from "./needs";
import { packagePath } from "../../core/package";

const SCRIPT = packagePath("lab/supply/system.sh");
export const SYSTEM = join(CACHE, `debian-${sha256(readFileSync(SCRIPT, "utf8")).slice(0, 8)}`);
export const PACKAGES_KEY = join(SYSTEM, "packages.asc");

/** Makes `root`, a machine's file system; `packages`, a flat repository; and `extras`, the programs of two images. */
export async function buildSystem(): Promise<string> {
  const make = async (folder: string): Promise<void> => {
    await needPackages({
      mmdebstrap: "mmdebstrap",
      // On another system than Debian, mmdebstrap needs it to find Debian's keys.
      gpg: "gpg",
      "apt-ftparchive": "apt-utils",
      "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
    });
    // Its own mount namespace takes the chroot's mounts with it if it is cut off.
    await run(["unshare", "--mount", "bash", SCRIPT, folder]);
  };
  await cached(SYSTEM, make, "Building the machines' Debian 12");
  await cached(PACKAGES_KEY, async (key) => {
    await needPackages({ gpg: "gpg", "gpg-agent": "gpg-agent" });
    await run(["bash", packagePath("lab/supply/sign.sh"), join(SYSTEM, "packages"), key]);
  });
  return SYSTEM;
}

const [loader, machine] =
  ARCHITECTURE === "arm64" ? ["lib/ld-linux-aarch64.so.1", "aarch64"] : ["lib64/ld-linux-x86-64.so.2", "x86_64"];
const libraries = join(SYSTEM, `root/usr/lib/${machine}-linux-gnu`);

/** An image's files for a program from conda-forge, whose builds name a loader although most use no library. */
export const LOADER = { [loader]: join(libraries, basename(loader)) };
export const C_LIBRARY = { ...LOADER, [`lib/${machine}-linux-gnu/libc.so.6`]: join(libraries, "libc.so.6") };

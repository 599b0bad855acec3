import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../core/steps/spec";
import { CACHE, cached } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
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

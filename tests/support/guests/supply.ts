import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../../core/steps/spec";
import { CACHE, cached, withScratch } from "../../../core/supply/cache";
import { run } from "../../../core/supply/run";
import { needPackages } from "../../../lab/supply/needs";

const digestOf = (...names) => sha256(...names.map((name) => readFileSync(join(__dirname, name), "utf8"))).slice(0, 8);

async function build(name, doing, ...more) {
  const make = async (folder) => {
    await needPackages({
      ...Object.fromEntries(["mmdebstrap", "flex", "bison", "bc"].map((program) => [program, program])),
      "apt-ftparchive": "apt-utils",
      "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
      gcc: "build-essential",
      depmod: "kmod",
      xz: "xz-utils",
    });
    await run(["unshare", "--mount", "bash", join(__dirname, `${name}.sh`), folder]);
  };
  return cached(join(CACHE, "guests", `${name}-${digestOf(`${name}.sh`, ...more)}`), make, doing);
}

export const buildKernel = () => build("kernel", "Building User-Mode Linux", "kernel.config", "clock.sh");
export const buildSystem = () => build("system", "Building the guests' Debian 13");

/** Gives the kernel, the disk that each guest gets a copy of, and the folder of packages. */
export async function guestSupplies() {
  await needPackages({ mke2fs: "e2fsprogs", xorriso: "xorriso" });
  const [kernel, system] = [await buildKernel(), await buildSystem()];
  const make = (target) =>
    withScratch(async (scratch) => {
      const root = join(scratch, "root");
      await run(["cp", "--archive", "--link", join(system, "root"), root]);
      await run(["cp", "--archive", join(kernel, "lib/modules"), join(root, "usr/lib")]);
      // Each boot would spend half of its time on compiling AppArmor's profiles for desktop programs.
      await run([
        "find",
        join(root, "etc/apparmor.d"),
        "-maxdepth",
        "1",
        "-type",
        "f",
        "!",
        "-name",
        "runc",
        "-delete",
      ]);
      await run(["mke2fs", "-q", "-t", "ext4", "-E", "assume_storage_prezeroed=1", "-d", root, target, "20G"]);
    });
  const disk = await cached(join(CACHE, "guests", `disk-${sha256(kernel, system).slice(0, 8)}`), make);
  return { kernel: join(kernel, "linux"), disk, packages: join(system, "packages") };
}

import { existsSync } from "node:fs";
import { refuse } from "../../core/config";
import { isOnPath, run } from "../../core/supply/run";

/** Installs those of Debian's packages that are missing. Each key is a program or a path, and its value the package. */
export async function needPackages(packages: Readonly<Record<string, string>>): Promise<void> {
  const isThere = (proof: string): boolean => (proof.startsWith("/") ? existsSync(proof) : isOnPath(proof));
  const missing = [...new Set(Object.entries(packages).flatMap(([proof, name]) => (isThere(proof) ? [] : name)))];
  if (missing.length === 0) return;
  if (!isOnPath("apt-get") || process.getuid?.() !== 0) {
    refuse("the lab", `it needs what Debian calls ${missing.join(", ")}`, "Install that, and try again");
  }
  console.error(`Installing ${missing.join(", ")}...`);
  const apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=600"] as const;
  // One broken repository fails the update, although the others may have all that is wanted.
  await run([...apt, "update"]).catch(() => {});
  await run([...apt, "install", "--yes", "--no-install-recommends", ...missing], {
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  });
}

export function needProgram(program: string, purpose: string): void {
  if (!isOnPath(program)) refuse("the lab", `it needs ${program} ${purpose}`, `Install ${program}, and try again`);
}

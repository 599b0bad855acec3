import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(__dirname, "../..");
export const shared = (...names) => join(ROOT, "../shared", ...names);

const NEEDS = {
  root: process.platform === "linux" && process.getuid() === 0,
  "../shared": existsSync(shared("stacks")),
};

/** A `describe` that says loudly what it lacks, and skips. */
export function needing(...needs) {
  const missing = needs.filter((need) => !NEEDS[need]);
  if (missing.length === 0) return describe;
  return (name) => {
    process.stderr.write(`\nSKIPPED: "${name}" needs ${missing.join(" and ")}.\n\n`);
    test.skip(name, () => {});
  };
}

import { readFileSync } from "node:fs";
import { packagePath } from "../core/package";

/** These files under `cli`, one after the other, for a command to run on a host. */
export const hostScript = (...names: readonly string[]): string =>
  names.map((name) => readFileSync(packagePath("cli", name), "utf8")).join("");

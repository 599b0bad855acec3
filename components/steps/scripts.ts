import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "fflate";
import { quote } from "../../core/inspect/shell";
import { sha256 } from "./spec";

const COMPONENTS = join(__dirname, "..");
const paths = readdirSync(COMPONENTS, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".sh"));
const texts = new Map(paths.map((path) => [basename(path), readFileSync(join(COMPONENTS, path), "utf8")]));
/** The others are sent whole each time that they run, since the host may hold no scripts, or an older release's. */
const shipped = paths
  .filter((path) => !path.startsWith("errands/") && !["claim.sh", "wipe.sh"].includes(basename(path)))
  .map((path) => basename(path))
  .sort();

export function scriptText(name: string): string {
  const text = texts.get(name);
  if (text === undefined) throw new RangeError(`There is no script ${name}`);
  return text;
}

/** A script with the text of each file that it sources in that line's place. */
export function wholeScript(name: string): string {
  return scriptText(name).replace(/^source ".*\/([\w-]+\.sh)"$/gm, (_, sourced: string) => wholeScript(sourced));
}

const unpacker = shipped.map((name) => `printf %s ${quote(scriptText(name))} >${quote(name)}\n`).join("");

export const SCRIPTS_DIRECTORY = `/var/lib/slipway/scripts/${sha256(unpacker).slice(0, 12)}`;

/** A script that writes all the others. Node's own zlib gives other bytes in other releases, which would be a diff. */
export const PACKED_SCRIPTS = Buffer.from(gzipSync(Buffer.from(unpacker), { level: 9, mtime: 0 })).toString("base64");

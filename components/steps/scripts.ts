import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "fflate";
import { quote } from "../../core/inspect/shell";
import { sha256 } from "./spec";

const COMPONENTS = join(__dirname, "..");
/** These are sent whole each time they run, since the host may not hold any scripts. */
const NOT_SHIPPED = ["claim.sh", "wipe.sh"];

const texts = new Map(
  readdirSync(COMPONENTS, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".sh"))
    .map((path) => [basename(path), readFileSync(join(COMPONENTS, path), "utf8")] as const)
    .sort(([one], [other]) => (one < other ? -1 : 1)),
);

export function scriptText(name: string): string {
  const text = texts.get(name);
  if (text === undefined) throw new RangeError(`There is no script ${name}`);
  return text;
}

const unpacker = [...texts]
  .filter(([name]) => !NOT_SHIPPED.includes(name))
  .map(([name, text]) => `printf %s ${quote(text)} >${quote(name)}\n`)
  .join("");

export const SCRIPTS_DIRECTORY = `/var/lib/slipway/scripts/${sha256(unpacker).slice(0, 12)}`;

/** A script that writes all the others. Node's own zlib gives other bytes in other releases, which would be a diff. */
export const PACKED_SCRIPTS = Buffer.from(gzipSync(Buffer.from(unpacker), { level: 9, mtime: 0 })).toString("base64");

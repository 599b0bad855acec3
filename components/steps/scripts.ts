import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "fflate";
import type { Host } from "../../core/config";
import { quote } from "../../core/inspect/shell";
import { sha256 } from "./spec";

const COMPONENTS = join(__dirname, "..");
const paths = readdirSync(COMPONENTS, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".sh"));
const texts = new Map(paths.map((path) => [basename(path), readFileSync(join(COMPONENTS, path), "utf8")]));
/** The others are sent whole each time that they run, since the host may hold no scripts, or an older release's. */
const shipped = paths.filter((path) => !path.includes("errands/") && !["claim.sh", "wipe.sh"].includes(basename(path)));

export function scriptText(name: string): string {
  const text = texts.get(name);
  if (text === undefined) throw new RangeError(`There is no script ${name}`);
  return text;
}

/** A script with the text of each file that it sources in that line's place. */
export function wholeScript(name: string): string {
  return scriptText(name).replace(/^source ".*\/([\w-]+\.sh)"$/gm, (_, sourced: string) => wholeScript(sourced));
}

export interface Scripts {
  readonly directory: string;
  /** A script that writes all the others. */
  readonly packed: string;
}

/** State holds this twice for each host, and Pulumi writes all of state at every step, so it is kept small. */
function pack(chosen: readonly string[]): Scripts {
  const names = chosen.map((path) => basename(path)).sort();
  const withoutComments = (name: string): string => scriptText(name).replace(/^ *# .*\n/gm, "");
  const unpacker = names.map((name) => `printf %s ${quote(withoutComments(name))} >${quote(name)}\n`).join("");
  return {
    directory: `/var/lib/slipway/scripts/${sha256(unpacker).slice(0, 12)}`,
    // Node's own zlib gives other bytes in other releases, which would be a diff.
    packed: Buffer.from(gzipSync(Buffer.from(unpacker), { level: 9, mtime: 0 })).toString("base64"),
  };
}

const packOf = (pattern: RegExp): Scripts => pack(shipped.filter((path) => pattern.test(path)));
const OF_BASTION = packOf(/^(openshift-|steps\/|host-runtime\/)/);
const OF_WORKER = packOf(
  /^(steps|host-runtime|images|api-endpoint|flannel-network)\/|\/(binaries|kubelet|kube-proxy)\.sh$/,
);
const OF_OTHERS = packOf(/^(?!openshift-)/);

export function scriptsFor({ roles }: Host): Scripts {
  if (roles.includes("bastion")) return OF_BASTION;
  return roles.join() === "worker" ? OF_WORKER : OF_OTHERS;
}

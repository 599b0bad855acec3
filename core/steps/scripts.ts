import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "fflate";
import type { Host } from "../config";
import { quote } from "../inspect/shell";
import { sha256 } from "./spec";

const ROOT = join(__dirname, "../..");
/** By file name, since on a host they share one folder. */
const texts = new Map(
  ["core/steps", "components"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith(".sh"))
      .map((path) => [basename(path), readFileSync(join(ROOT, folder, path), "utf8")] as const),
  ),
);

const LIBRARY = [
  "step",
  "owned",
  "files",
  "units",
  "wait",
  "downloads",
  "kube",
  "trial",
  "servers",
  "given",
  "objects",
];
const PREPARE = ["prepare", "packages", "firewall"];
const NODE = [
  ...["binaries", "images", "runtime", "kernel", "links", "endpoint"],
  ...["kubelet", "flannel", "cni-list", "kube-proxy"],
];
const ETCD = ["etcd", "etcd-ready", "members", "snapshot", "after-restore"];
const CONTROL_PLANE = [
  ...["control-plane", "static-pods", "dry-start", "prompt", "admit", "join"],
  ...["approve", "approver", "approve-joiners", "calico", "dns"],
];
const BASTION = ["tools", "dnsmasq", "records", "balancer", "web", "ignition", "credentials"];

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
  readonly names: readonly string[];
  readonly directory: string;
  /** A script that writes all the others. */
  readonly packed: string;
}

/** State holds this twice for each host, and Pulumi writes all of state at every step, so it is kept small. */
function pack(chosen: readonly string[]): Scripts {
  const names = chosen.map((name) => `${name}.sh`).sort();
  const withoutComments = (name: string): string => scriptText(name).replace(/^ *# .*\n/gm, "");
  const unpacker = names.map((name) => `printf %s ${quote(withoutComments(name))} >${quote(name)}\n`).join("");
  return {
    names,
    directory: `/var/lib/slipway/scripts/${sha256(unpacker).slice(0, 12)}`,
    // Node's own zlib gives other bytes in other releases, which would be a diff.
    packed: Buffer.from(gzipSync(Buffer.from(unpacker), { level: 9, mtime: 0 })).toString("base64"),
  };
}

const OF_BASTION = pack([...LIBRARY, ...PREPARE, ...BASTION]);
const OF_WORKER = pack([...LIBRARY, ...PREPARE, ...NODE]);
const OF_OTHERS = pack([...LIBRARY, ...PREPARE, ...NODE, ...ETCD, ...CONTROL_PLANE]);

/** What the `claim` step leaves on a host. The wipe and the operations are sent whole, since a host may hold an older release's. */
export function scriptsFor({ roles }: Host): Scripts {
  if (roles.includes("bastion")) return OF_BASTION;
  return roles.join() === "worker" ? OF_WORKER : OF_OTHERS;
}

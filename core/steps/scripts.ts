import { readFileSync, readdirSync } from "node:fs";
import { basename } from "node:path";
import type { Host } from "../config";
import { memoize } from "../memoize";
import { packagePath } from "../package";
import { sha256, type HostFile } from "./spec";

/** The `claim` step keeps them here, so a command's path is the same in every release. */
export const SCRIPTS_FOLDER = "/var/lib/slipway/scripts";

/** By file name, since on a host they share one folder. */
const texts = new Map(
  ["core/steps", "components"].flatMap((folder) =>
    readdirSync(packagePath(folder), { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith(".sh"))
      .map((path) => [basename(path), readFileSync(packagePath(folder, path), "utf8")] as const),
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
const PREPARE = ["prepare", "packages", "firewall", "vm"];
const NODE = [
  ...["run-steps", "own-node", "host", "take-over", "go-back", "proxy-label", "members"],
  ...["binaries", "images", "runtime", "kernel", "links", "endpoint"],
  ...["kubelet", "flannel", "cni-list", "kube-proxy"],
];
const ETCD = ["etcd", "etcd-ready", "snapshot", "after-restore", "etcdctl", "s3", "upload"];
const CONTROL_PLANE = [
  ...["control-plane", "static-pods", "dry-start", "oidc", "prompt", "register-nodes", "join"],
  ...["approve", "approver", "approve-joiners", "addon", "prune"],
];
const BASTION = ["bastion", "tools", "dnsmasq", "records", "balancer", "web", "ignition", "credentials", "configure"];

export function scriptText(name: string): string {
  const text = texts.get(name);
  if (text === undefined) throw new RangeError(`There is no script ${name}`);
  return text;
}

/** A script with the text of each file that it sources in that line's place. */
export function wholeScript(name: string): string {
  return scriptText(name).replace(/^source ".*\/([\w-]+\.sh)"$/gm, (_, sourced: string) => wholeScript(sourced));
}

/** As a host gets it. Units read some of these files, so an edit of a comment must not change them. */
export const withoutComments = memoize((name: string) => scriptText(name).replace(/^ *# .*\n/gm, ""));

/** A script that a step installs for a unit to run. */
export const installedScript = (name: string): HostFile => ({
  path: `/usr/local/lib/slipway/${name}`,
  content: withoutComments(name),
});

/** A script, and every other that it sources, runs or installs. */
export function scriptsUsedBy(name: string): string[] {
  const used = new Set([name]);
  for (const each of used) {
    for (const [other] of withoutComments(each).matchAll(/[\w-]+\.sh\b/g)) if (texts.has(other)) used.add(other);
  }
  return [...used].sort();
}

/** A new release runs a step again only if this has changed. */
export const digestOfScript = memoize((name: string) => sha256(...scriptsUsedBy(name).map(withoutComments)));

const filesOf = (...names: readonly string[]): string[] => names.map((name) => `${name}.sh`).sort();
const OF_BASTION = filesOf(...LIBRARY, ...PREPARE, ...BASTION);
const OF_WORKER = filesOf(...LIBRARY, ...PREPARE, ...NODE);
const OF_OTHERS = filesOf(...LIBRARY, ...PREPARE, ...NODE, ...ETCD, ...CONTROL_PLANE);

/** What the `claim` step leaves on a host. The wipe and the operations are sent whole, since a host may hold an older release's. */
export function scriptsFor({ roles }: Host): readonly string[] {
  if (roles.includes("bastion")) return OF_BASTION;
  return roles.join() === "worker" ? OF_WORKER : OF_OTHERS;
}

/** Proxmox's access control, for one user, as the manual's own commands set it up. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../needs";
import { fail } from "./server";

export const MANUAL = /```sh\n(pveum[^`]+)```/.exec(readFileSync(join(ROOT, "docs/proxmox.md"), "utf8"))[1];
const OPTIONS = ["privs", "users", "roles", "privsep", "path", "content"];

/** The calls of pveum and pvesm that a script makes. */
export function callsOf(script) {
  const record = ["pveum", "pvesm"].map((program) => `${program}() { printf '%s\\t' ${program} "$@"; echo; }`);
  const lines = execFileSync("bash", ["-ec", [...record, script].join("\n")], { encoding: "utf8" });
  const options = Object.fromEntries(OPTIONS.map((name) => [name, { type: "string" }]));
  return lines
    .trim()
    .split("\n")
    .map((line) => parseArgs({ args: line.trim().split("\t"), options, allowPositionals: true }));
}

export class Access {
  /** By name, each a set of privileges. */
  roles = {};
  /** By path, the names of the roles that are granted there. */
  grants = {};

  /** @param poolOf Gives the pool of which the thing at a path is a member. */
  constructor(readonly poolOf) {}

  /** The deepest grant on the way to a path replaces those above it, and a pool's member has the pool's privileges too. */
  privilegesOn(path) {
    const above = Object.keys(this.grants).filter((each) => `${path}/`.startsWith(each.replace(/\/?$/, "/")));
    const roles = this.grants[above.sort((one, other) => one.length - other.length).at(-1)] ?? [];
    const pool = this.poolOf(path);
    return [...roles.flatMap((role) => [...this.roles[role]]), ...(pool ? this.privilegesOn(`/pool/${pool}`) : [])];
  }

  may(path, ...anyOf) {
    return anyOf.some((privilege) => this.privilegesOn(path).includes(privilege));
  }

  need(path, ...anyOf) {
    if (!this.may(path, ...anyOf)) fail(403, `Permission check failed (${path}, ${anyOf.join("|")})`);
  }

  /** A call that makes a VM may rest on the pool that the VM will be in. */
  needOnVm({ vmid, pool }, ...anyOf) {
    if (!pool || !this.may(`/pool/${pool}`, ...anyOf)) this.need(`/vms/${vmid}`, ...anyOf);
  }

  needBridge({ bridge, tag }) {
    this.need(["/sdn/zones/localnetwork", bridge, tag ?? []].flat().join("/"), "SDN.Use");
  }

  seesBridge(bridge) {
    const path = `/sdn/zones/localnetwork/${bridge}`;
    return [path, ...Object.keys(this.grants).filter((each) => each.startsWith(`${path}/`))].some((each) =>
      this.may(each, "SDN.Use"),
    );
  }

  /** As pve-storage has it: Datastore.Allocate opens every volume, whoever owns it. */
  needVolume(volume, vmid) {
    const store = `/storage/${volume.split(":")[0]}`;
    if (this.may(store, "Datastore.Allocate")) return;
    const owner = /:(?:vm|base)-(\d+)-/.exec(volume)?.[1];
    if (owner === undefined) return this.need(store, "Datastore.AllocateSpace", "Datastore.Audit");
    if (Number(owner) === vmid) return;
    this.need(store, "Datastore.Audit");
    this.need(`/vms/${owner}`, "VM.Config.Disk");
  }
}

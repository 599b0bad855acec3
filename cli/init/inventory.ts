/** An inventory as Ansible itself reads it. */
import { cpSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { messageOf, refuse, type Settings } from "../../core/config";
import { readText } from "../../core/config/files";
import { MOST_HOSTS } from "../../core/config/schema";
import { isOnPath, run } from "../../core/supply/run";
import { withPrivateFolder } from "../scratch";

export interface Inventory {
  /** Each with all of its variables, those of its groups included. */
  readonly hosts: ReadonlyMap<string, Settings>;
  /** Each with all of its hosts, those of its children included. */
  readonly groups: ReadonlyMap<string, readonly string[]>;
  /** The files that Ansible Vault has locked. */
  readonly locked: readonly string[];
}

type Listing = Record<string, { hosts?: string[]; children?: string[]; hostvars?: Record<string, Settings> }>;

/** kubespray makes these groups from others as it starts, so their `group_vars` hold although no inventory lists them. */
const DERIVED_GROUPS = {
  kube_control_plane: ["kube-master"],
  kube_node: ["kube-node"],
  k8s_cluster: ["kube_control_plane", "kube-master", "kube_node", "kube-node", "calico_rr", "calico-rr"],
};

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** Ansible gets a copy, so that it meets no vault, and no plugin that lies beside the inventory. Gives the vaults. */
function copyVariables(from: string, to: string): string[] {
  const folders = ["group_vars", "host_vars"].filter((name) =>
    statSync(join(from, name), { throwIfNoEntry: false })?.isDirectory(),
  );
  for (const name of folders) cpSync(join(from, name), join(to, name), { recursive: true, dereference: true });
  const paths = folders.flatMap((name) =>
    readdirSync(join(to, name), { recursive: true, encoding: "utf8" }).map((path) => join(name, path)),
  );
  const locked = paths.filter(
    (path) => isFile(join(to, path)) && readText(join(to, path)).startsWith("$ANSIBLE_VAULT"),
  );
  for (const path of locked) writeFileSync(join(to, path), "");
  return locked.map((path) => join(from, path));
}

async function list(file: string, folder: string, sources: readonly string[]): Promise<Omit<Inventory, "locked">> {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("ANSIBLE_"))),
    // With no configuration of the user's and only these two readers, it runs no script and has no vault password.
    ...{ ANSIBLE_CONFIG: join(folder, "empty.cfg"), ANSIBLE_HOME: folder, ANSIBLE_INVENTORY_ENABLED: "yaml,ini" },
    ...{
      ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: "true",
      ANSIBLE_NOCOLOR: "true",
      LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    },
  };
  const words = sources.flatMap((source) => ["--inventory", source]);
  const said = await run(["ansible-inventory", "--list", ...words], { cwd: folder, env }).catch((error: unknown) => {
    const lines =
      messageOf(error)
        .replaceAll(`${folder}/`, "")
        .match(/^(\[(ERROR|WARNING)\]|ERROR!|Origin).*/gm) ?? [];
    return refuse(
      file,
      `Ansible cannot read it or its variables (${lines.join(" ")})`,
      "Correct that. An inventory script must be saved as a file first, with ansible-inventory --list --yaml",
    );
  });
  const { _meta, ...groups } = JSON.parse(
    said,
    (_, value: { __ansible_unsafe?: string } | null) => value?.__ansible_unsafe ?? value,
  ) as Listing;
  const membersOf = (name: string): string[] => [
    ...(groups[name]?.hosts ?? []),
    ...(groups[name]?.children ?? []).flatMap(membersOf),
  ];
  return {
    hosts: new Map(membersOf("all").map((name) => [name, _meta?.hostvars?.[name] ?? {}])),
    groups: new Map(Object.keys(groups).map((name) => [name, [...new Set(membersOf(name))]])),
  };
}

/** Ansible would spell such a range out for minutes. */
function refuseLongRanges(text: string): void {
  for (const [range, first, last] of text.matchAll(/\[(\d*):(\d+)\]/g)) {
    if (Number(last) - Number(first) >= MOST_HOSTS)
      refuse(range, "it stands for too many hosts", `A stack holds at most ${MOST_HOSTS}`);
  }
}

export function readInventory(file: string): Promise<Inventory> {
  if (!isOnPath("ansible-inventory"))
    refuse("ansible-inventory", "it is not on PATH", "Run this where you run Ansible, or install ansible-core");
  return withPrivateFolder(tmpdir(), async (folder) => {
    const [own, text] = [join("site", basename(file)), readText(file)];
    refuseLongRanges(text);
    mkdirSync(join(folder, "site"));
    writeFileSync(join(folder, "empty.cfg"), "");
    writeFileSync(join(folder, own), text);
    const locked = copyVariables(dirname(file), join(folder, "site"));
    const plain = await list(file, folder, [own]);
    const derived = Object.entries(DERIVED_GROUPS).flatMap(([name, sources]) => {
      const more = sources
        .flatMap((source) => plain.groups.get(source) ?? [])
        .filter((host) => !plain.groups.get(name)?.includes(host));
      return more.length > 0 ? [[name, { hosts: Object.fromEntries(more.map((host) => [host, null])) }] as const] : [];
    });
    if (derived.length === 0) return { ...plain, locked };
    writeFileSync(join(folder, "derived.json"), JSON.stringify(Object.fromEntries(derived)));
    return { ...(await list(file, folder, [own, "derived.json"])), locked };
  });
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { documentsOf } from "../../components/applications/modules/catalog";
import { refuse } from "../../core/config";
import { readText } from "../../core/config/files";
import { isMapping } from "../../core/config/overlay";
import { fromAnsible } from "./ansible";
import { iniInventory, yamlInventory, type Inventory } from "./inventory";
import { fromK0sctl } from "./k0sctl";
import { pruned, type Converted } from "./leftovers";

const USUAL_NAMES = [
  "k0sctl.yaml",
  "hosts.yaml",
  "hosts.yml",
  "inventory.yaml",
  "inventory.yml",
  "inventory.ini",
  "hosts.ini",
  "hosts",
];
const FIX = "Give a kubespray or kubeasz inventory, its folder, or a k0sctl.yaml";

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** Lays over the inventory what is in the files beside it. Gives those that Ansible Vault has locked. */
function readVariables(inventory: Inventory, folder: string): string[] {
  const locked: string[] = [];
  const read = (file: string): unknown => {
    if (!readText(file).startsWith("$ANSIBLE_VAULT")) return documentsOf(readText(file), file)[0];
    locked.push(`all of ${file}, which is encrypted`);
    return {};
  };
  if (isFile(join(folder, "config.yml")))
    Object.assign(inventory.group("all").variables, read(join(folder, "config.yml")));
  for (const kind of ["group_vars", "host_vars"].filter((name) => existsSync(join(folder, name)))) {
    for (const path of readdirSync(join(folder, kind), { recursive: true, encoding: "utf8" }).sort()) {
      const [file, owner] = [join(folder, kind, path), (path.split(sep)[0] ?? "").replace(/\.ya?ml$/, "")];
      const variables = kind === "group_vars" ? inventory.group(owner).variables : inventory.hosts.get(owner);
      if (variables && isFile(file)) Object.assign(variables, read(file));
    }
  }
  return locked;
}

function read(file: string): Converted {
  const text = readText(file);
  const documents = /^\s*\[[\w :-]+\]\s*(#.*)?$/m.test(text) ? undefined : documentsOf(text, file);
  const k0s = documents?.find((each) => isMapping(each) && String(each.apiVersion).startsWith("k0sctl."));
  if (k0s) {
    const converted = fromK0sctl(k0s);
    return {
      ...converted,
      left: [...converted.left, ...(documents?.length === 1 ? [] : ["the file's other documents"])],
    };
  }
  const inventory = documents ? yamlInventory(documents[0]) : iniInventory(text);
  if (inventory.hosts.size === 0) refuse("--from", `${file} lists no host`, FIX);
  const locked = readVariables(inventory, dirname(file));
  const converted = fromAnsible(inventory);
  return { ...converted, left: [...converted.left, ...locked] };
}

export function convert(path: string): Converted {
  const file = [path, ...USUAL_NAMES.map((name) => join(path, name))].find((each) => existsSync(each) && isFile(each));
  const converted = read(file ?? refuse("--from", `there is no inventory at ${path}`, FIX));
  return { ...converted, config: pruned(converted.config) ?? {} };
}

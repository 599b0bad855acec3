/** Reads an Ansible inventory, in INI or YAML. */
import { isMapping } from "../../core/config/overlay";
import { refuse } from "../../core/config";
import { MOST_HOSTS } from "../../core/config/schema";

type Variables = Record<string, unknown>;

export class Inventory {
  readonly hosts = new Map<string, Variables>();
  readonly groups = new Map<string, { hosts: string[]; children: string[]; variables: Variables }>();

  group(name: string): { hosts: string[]; children: string[]; variables: Variables } {
    const key = name.toLowerCase().replaceAll("-", "_");
    const group = this.groups.get(key) ?? { hosts: [], children: [], variables: {} };
    this.groups.set(key, group);
    return group;
  }

  /** With those of its children. */
  membersOf(...names: string[]): string[] {
    const groups = new Set(names.map((name) => this.group(name)));
    for (const { children } of groups) for (const child of children) groups.add(this.group(child));
    return [...groups].flatMap(({ hosts }) => hosts);
  }

  /** A pattern such as `node[01:03]` stands for several. */
  add(group: string, pattern: string, variables: Variables): void {
    const [range = "", first = "", last = ""] = /\[(\d+):(\d+)\]/.exec(pattern) ?? [];
    const length = range ? Number(last) - Number(first) + 1 : 1;
    if (length > MOST_HOSTS) refuse(pattern, `it stands for ${length} hosts`, `A stack holds at most ${MOST_HOSTS}`);
    for (let index = 0; index < length; index++) {
      const name = range ? pattern.replace(range, String(Number(first) + index).padStart(first.length, "0")) : pattern;
      this.hosts.set(name, { ...this.hosts.get(name), ...variables });
      this.group(group).hosts.push(name);
    }
  }
}

function assignments(line: string): Variables {
  const pairs = line.matchAll(/(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))|#.*/g);
  return Object.fromEntries(
    [...pairs].flatMap(([, key, ...forms]) => (key ? [[key, forms.find((form) => form !== undefined)]] : [])),
  );
}

export function iniInventory(text: string): Inventory {
  const inventory = new Inventory();
  let [group, kind] = ["all", ""];
  for (const line of text
    .split(/[\r\n]+/)
    .map((each) => each.trim())
    .filter((each) => /^[^#;]/.test(each))) {
    const [heading, first = ""] = [/^\[\s*([\w-]+)(?::(\w+))?\s*\]/.exec(line), line.split(/\s/)[0]];
    if (heading) [group = "", kind = ""] = heading.slice(1);
    else if (kind === "vars") Object.assign(inventory.group(group).variables, assignments(line));
    else if (kind === "children") inventory.group(group).children.push(first);
    else inventory.add(group, first, assignments(line.slice(first.length)));
  }
  return inventory;
}

export function yamlInventory(groups: unknown, inventory = new Inventory()): Inventory {
  const entriesOf = (value: unknown): [string, Variables][] =>
    Object.entries(isMapping(value) ? value : {}).map(([key, item]) => [key, isMapping(item) ? item : {}]);
  for (const [name, { hosts, children, vars }] of entriesOf(groups)) {
    for (const [host, variables] of entriesOf(hosts)) inventory.add(name, host, variables);
    Object.assign(inventory.group(name).variables, vars);
    inventory.group(name).children.push(...entriesOf(children).map(([child]) => child));
    yamlInventory(children, inventory);
  }
  return inventory;
}

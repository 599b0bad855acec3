/** What kubespray's and kubeasz's inventories share: Ansible's logins, groups for roles, and variables for each host. */
import { isDeepStrictEqual } from "node:util";
import { distance } from "fastest-levenshtein";
import type { Settings } from "../../core/config";
import { overlay } from "../../core/config/overlay";
import { someOf } from "../../core/plan/plan-text";
import { flagsIn } from "./flags";
import { addressesOf, hoisted, namedHosts } from "./hosts";
import type { Inventory } from "./inventory";
import { NO_KEY, Source, pruned, type Converted } from "./leftovers";

export interface Tool {
  readonly name: string;
  readonly defaults: Settings;
  /** The groups that give each role. */
  readonly roles: Readonly<Record<string, readonly string[]>>;
  /** The host's node name and address, its `labels`, `taints` and `dataDir`, and what it may share with all others. */
  hostOf(
    source: Source,
    name: string,
  ): { name?: string; address?: string; own: Settings; kubelet: Settings; settings: Settings };
  clusterOf(source: Source, inventory: Inventory): Omit<Converted, "tool">;
}

/** Reads USER@HOST:PORT. */
export function hop(jump: string): Settings {
  const [, user, address, port] = /^(?:(.+)@)?([^:]+)(?::(\d+))?$/.exec(jump) ?? [];
  return { address, user, port };
}

function jumpOf(source: Source): Settings | undefined {
  for (const path of ["ansible_ssh_common_args", "ansible_ssh_extra_args"]) {
    const given = source.text(path) ?? "";
    const [whole = "", jump] = /(?:-J\s*|-o\s*ProxyJump[= ])["']?([^\s,"']+)["']?(?=\s|$)/i.exec(given) ?? [];
    const rest = Object.values(flagsIn([given.replace(whole, "").replace(/-o\s*/g, "-o ")])).flat();
    if (rest.some((option) => !/^(StrictHostKeyChecking|UserKnownHostsFile|Control|ServerAlive)/i.test(option)))
      source.leave(path, "Name a jump host under ssh.jump, and put any other option into ~/.ssh/config");
    if (jump !== undefined) return hop(jump);
  }
  return undefined;
}

const loginOf = (source: Source): Settings => ({
  user: source.text("ansible_ssh_user", "ansible_user"),
  port: source.take("ansible_ssh_port", "ansible_port"),
  privateKeyFile: source.text("ansible_ssh_private_key_file", "ansible_private_key_file"),
  jump: jumpOf(source),
});

function adviceOf(path: string): string {
  const secret = (key: string): string =>
    `No password is copied. Run pulumi config set --secret --path slipway:ssh.${key}`;
  if (/^ansible_(become|sudo)_pass/.test(path)) return secret("sudoPassword");
  return /^ansible_(ssh_)?pass/.test(path) ? secret("password") : NO_KEY;
}

const ANSIBLES_OWN =
  /^ansible_(python_interpreter|become(_user|_method)?|connection|(ssh_)?(pipelining|host_key_checking))$/;

/** A group whose name is almost that of a role gives none, in Ansible too. */
function misspeltGroups({ groups }: Inventory, tool: Tool): string[] {
  const roles = Object.values(tool.roles).flat();
  return [...groups].flatMap(([name, hosts]) => {
    const meant = roles.find((role) => role !== name && distance(name.toLowerCase(), role) <= role.length / 4);
    const lacking = hosts.filter((host) => !groups.get(meant ?? "")?.includes(host));
    if (meant === undefined || roles.includes(name) || lacking.length === 0) return [];
    return `The group ${name} is not understood, so it gives ${someOf(lacking)} no role. If you meant ${meant}, add that role by hand.`;
  });
}

/** A line that holds for every host stands once. */
function merged(lines: ReadonlyMap<string, readonly string[]>): string[] {
  return [...new Set([...lines.values()].flat())].map((line) => {
    const hosts = [...lines].flatMap(([host, own]) => (own.includes(line) ? host : []));
    return hosts.length === lines.size ? line : `On ${someOf(hosts)}, ${line}`;
  });
}

/** @param over Variables that win over the inventory's, as a file that the tool passes with `-e` does. */
export function fromAnsible(tool: Tool, inventory: Inventory, over: Settings = {}): Converted {
  const left = [
    ...misspeltGroups(inventory, tool),
    ...inventory.locked.map((file) => `${file} is encrypted, and was not read. Carry it over by hand.`),
  ];
  const all = [...inventory.hosts].map(([name, variables]) => {
    const isIn = (group: string): boolean => inventory.groups.get(group)?.includes(name) ?? false;
    const roles = Object.entries(tool.roles).flatMap(([role, groups]) => (groups.some(isIn) ? role : []));
    const source = new Source({ ...variables, ...over }, { ...tool.defaults, inventory_hostname: name });
    return { name, roles, source, way: source.text("ansible_ssh_host", "ansible_host") ?? name };
  });
  const [members, bastion] = [
    all.filter(({ roles }) => roles.length > 0),
    all.find(({ name, roles }) => name === "bastion" && roles.length === 0),
  ];
  for (const { name } of all.filter((host) => !members.includes(host) && host !== bastion)) {
    const groups = [...inventory.groups].flatMap(([group, hosts]) =>
      hosts.includes(name) && group !== "all" ? group : [],
    );
    left.push(`The host ${name} is left out, since its groups (${groups.join(", ")}) give it no role.`);
  }

  // Ansible lets each host have its own value of any variable, and a stack has one. That of the first control plane counts.
  const first = members.find(({ roles }) => roles.includes("control-plane")) ?? members[0];
  const cluster = tool.clusterOf(first?.source ?? new Source({}, tool.defaults), inventory);
  const shared = first?.source.used.filter((path) => !path.startsWith("ansible_")) ?? [];
  for (const { source, roles } of members.filter((host) => host !== first)) {
    tool.clusterOf(source, inventory);
    for (const path of shared.filter(
      (each) => source.has(each) && !isDeepStrictEqual(source.peek(each), first?.source.peek(each)),
    ))
      if (roles.join() !== "etcd")
        source.leave(path, `A stack has one value, which is ${first?.name}'s: ${first?.source.shown(path)}`);
  }

  const hosts = members.map(({ name, roles, source, way: given }) => {
    source.drop(ANSIBLES_OWN);
    const found = tool.hostOf(source, name);
    const { address, way } = addressesOf(found.address, given);
    const ssh = overlay(
      bastion ? { jump: { ...loginOf(bastion.source), address: bastion.way } } : {},
      (pruned(loginOf(source)) ?? {}) as Settings,
    );
    const isNode = roles.join() !== "etcd";
    const own = isNode ? found.own : { dataDir: found.own.dataDir };
    return { name: found.name ?? name, entry: { address, roles, ...own }, way, ssh, isNode, found };
  });
  const nodes = hosts.filter(({ isNode }) => isNode);
  const [logins, settings] = [
    hoisted(
      hosts.map(({ ssh }) => ssh),
      ["jump"],
    ),
    hoisted(hosts.map(({ found }) => found.settings)),
  ];
  const kubelets = hoisted(nodes.map(({ found }) => found.kubelet));
  const named = namedHosts(
    hosts.map((host, index) => ({
      name: host.name,
      entry: {
        ...host.entry,
        ssh: { address: host.way, ...logins.own[index] },
        kubelet: kubelets.own[nodes.indexOf(host)],
        ...settings.own[index],
      },
    })),
  );
  const own = { "slipway:ssh": logins.shared, "slipway:hosts": named.hosts, "slipway:host": settings.shared };
  return {
    tool: tool.name,
    config: overlay({ ...own, ...cluster.config }, { "slipway:kubernetes": { kubelet: kubelets.shared } }),
    left: [
      ...left,
      ...named.left,
      ...cluster.left,
      ...merged(new Map(members.map(({ name, source }) => [name, source.left(adviceOf)]))),
    ],
  };
}

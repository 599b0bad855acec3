/** What the converters share in writing `slipway:hosts`. */
import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../../core/config";
import { isAddress } from "../../core/config/addresses";
import { isMapping } from "../../core/config/overlay";
import { pruned, type Source } from "./leftovers";

export interface FoundHost {
  /** What the other tool calls its node. */
  readonly name: string;
  readonly entry: Settings;
}

/** A name is not looked up, since it may lead elsewhere from here. It stays as the way in, and `check` asks for the address. */
export function addressesOf(own: string | undefined, way: string): { address?: string; way?: string } {
  const address = own ?? (isAddress(way) ? way : undefined);
  return { address, way: way === address ? undefined : way };
}

export function namedHosts(found: readonly FoundHost[]): { hosts: Record<string, Settings>; left: string[] } {
  const [hosts, left] = [new Map<string, Settings>(), [] as string[]];
  for (const { name: given, entry } of found) {
    const plain = isAddress(given)
      ? `node-${given.replaceAll(".", "-")}`
      : given
          .toLowerCase()
          .replace(/[^a-z\d.]+/g, "-")
          .replace(/^\W+|\W+$/g, "");
    let name = /^[\d.]*$/.test(plain) ? `node-${plain}` : plain;
    for (let number = 2; hosts.has(name); number++) name = `${plain}-${number}`;
    if ((name !== given.toLowerCase() && !isAddress(given)) || (isAddress(given) && name !== plain))
      left.push(
        `The node ${given} is named ${name}, since ${hosts.has(plain) ? "another has its name" : "Kubernetes would refuse its name"}.`,
      );
    hosts.set(name, entry);
  }
  return { hosts: Object.fromEntries(hosts), left };
}

/** Splits each host's settings into those that all have, which the stack then sets once, and each one's own. */
export function hoisted(
  all: readonly Settings[],
  whole: readonly string[] = [],
): { shared: Settings; own: Settings[] } {
  const given = all.map((each) => (pruned(each) ?? {}) as Settings);
  const shared: Record<string, unknown> = {};
  const own = given.map((each) => ({ ...each }) as Record<string, unknown>);
  for (const [key, value] of Object.entries(given[0] ?? {})) {
    const values = given.map((each) => each[key]);
    if (values.every((other) => isDeepStrictEqual(other, value))) {
      shared[key] = value;
      for (const each of own) delete each[key];
    } else if (values.every(isMapping) && !whole.includes(key)) {
      const below = hoisted(values);
      shared[key] = below.shared;
      own.forEach((each, index) => (each[key] = below.own[index]));
    }
  }
  return { shared, own };
}

/** Slipway keeps both in one folder, under their usual names. */
export function dataDirOf(source: Source, ofContainerd: string, ofEtcd: string): string | undefined {
  const [containerd, etcd] = [ofContainerd, ofEtcd].map((path) => source.changed(path)?.toString().replace(/\/+$/, ""));
  const folder = /^(.+)\/containerd$/.exec(containerd ?? "")?.[1] ?? /^(.+)\/etcd$/.exec(etcd ?? "")?.[1];
  for (const [path, given, name] of [
    [ofContainerd, containerd, "containerd"],
    [ofEtcd, etcd, "etcd"],
  ] as const) {
    const own = `${folder ?? "/var/lib"}/${name}`;
    if ((given ?? `/var/lib/${name}`) !== own)
      source.leave(path, `Slipway keeps that in ${own}, under the host's dataDir`);
  }
  return folder;
}

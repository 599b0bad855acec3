import { isMapping } from "../../core/config/overlay";

/** Another tool's settings, which remembers those that were taken, so that the rest can be listed. */
export class Settings {
  private readonly taken = new Set<string>();

  constructor(private readonly tree: unknown) {}

  /** Gives the value of the first of these dotted paths that has one. One that Ansible would have to work out is left. */
  take(...paths: string[]): unknown {
    const values = paths.flatMap((path) => {
      const value = path.split(".").reduce((at, key) => (isMapping(at) ? at[key] : undefined), this.tree) ?? "";
      if (value === "" || JSON.stringify(value).includes("{{")) return [];
      this.taken.add(path);
      return [value];
    });
    return values[0];
  }

  text(...paths: string[]): string | undefined {
    const value = this.take(...paths);
    return value === undefined ? undefined : String(value);
  }

  /** Takes it only if it is one of these. */
  choice(path: string, choices: readonly string[]): string | undefined {
    const value = this.text(path)?.toLowerCase();
    if (choices.includes(value ?? "")) return value;
    this.taken.delete(path);
    return undefined;
  }

  /** Only names, since a value may be a password. */
  left(at = this.tree, path = ""): string[] {
    if (this.taken.has(path)) return [];
    if (!isMapping(at)) return path === "" || (at ?? "") === "" ? [] : [path];
    return Object.entries(at).flatMap(([key, value]) => this.left(value ?? "", path ? `${path}.${key}` : key));
  }
}

export interface Converted {
  readonly tool: string;
  readonly config: object;
  readonly left: readonly string[];
}

/** Drops what is not set, and the mappings that this leaves empty. */
export function pruned(value: unknown): unknown {
  if (!isMapping(value)) return value;
  const entries = Object.entries(value)
    .map(([key, item]) => [key, pruned(item)] as const)
    .filter(([, item]) => item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export const nameFor = (address: string): string =>
  /^[\d.]+$/.test(address) ? `node-${address.replaceAll(".", "-")}` : address;

import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../../core/config";
import { isMapping } from "../../core/config/overlay";
import * as is from "../../core/config/values";

const ENCRYPTED = "[encrypted]";
const TEMPLATE = /\{[{%]/;
const SECRET_NAME = /pass|secret|token|credential|cert_?key|certificate_key|(^|[._])(auth|key|authorization)$/i;

/** The next step for a setting that Slipway has no key for. */
export const NO_KEY = "Slipway has no key for it. Check whether you still need it";

/** Another tool's settings. It remembers those that were taken, so that the rest can be listed. */
export class Source {
  private readonly taken = new Set<string>();
  private readonly advice = new Map<string, string>();

  /** @param defaults The tool's own, which hold where the tree is silent and are never listed. */
  constructor(
    private readonly tree: Settings,
    private readonly defaults: Settings = {},
  ) {}

  /** Works out `{{ name }}`. Any other template stays, so that `slipway check` refuses it and no default takes its place. */
  private filled(value: unknown, depth = 0): unknown {
    if (Array.isArray(value)) return value.map((item) => this.filled(item, depth));
    if (isMapping(value) && "__ansible_vault" in value) return ENCRYPTED;
    if (isMapping(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.filled(item, depth)]));
    if (typeof value !== "string" || depth > 10) return value;
    const valueOf = (path: string): unknown => this.filled(this.at(path), depth + 1);
    const whole = /^\{\{\s*([\w.]+)\s*\}\}$/.exec(value)?.[1];
    if (whole !== undefined) return valueOf(whole) ?? value;
    return value.replace(/\{\{\s*([\w.]+)\s*\}\}/g, (template, path: string) => String(valueOf(path) ?? template));
  }

  private at(path: string): unknown {
    const within = (tree: unknown): unknown =>
      path.split(".").reduce((at, key) => (isMapping(at) ? at[key] : undefined), tree);
    return within(this.tree) ?? within(this.defaults);
  }

  /** Whether the tree itself sets it. */
  has(path: string): boolean {
    return new Source(this.tree).at(path) !== undefined;
  }

  /** The value of a dotted path, which is not marked as taken. */
  peek(path: string): unknown {
    const value = this.at(path) === DERIVED ? undefined : this.filled(this.at(path));
    return value === "" || value === null || isDeepStrictEqual(value, []) ? undefined : value;
  }

  /** Gives the value of the first of these paths that has one. */
  take(...paths: string[]): unknown {
    const values = paths.flatMap((path) => {
      const value = this.peek(path);
      this.taken.add(path);
      if (JSON.stringify(value ?? "").includes(ENCRYPTED))
        this.leave(path, "No vault is opened, so put its value in by hand");
      return value === undefined ? [] : [value];
    });
    return values[0];
  }

  text(...paths: string[]): string | undefined {
    const value = this.take(...paths);
    return value === undefined ? undefined : String(value).trim();
  }

  list(path: string): unknown[] {
    return [this.take(path) ?? []].flat();
  }

  mapping(path: string): Settings {
    const value = this.take(path);
    if (isMapping(value)) return value;
    if (value !== undefined) this.leave(path, "Slipway cannot read it as a mapping. Carry it over by hand");
    return {};
  }

  isOn(path: string): boolean {
    const value = this.take(path) ?? false;
    const isOn = { 1: true, 0: false }[String(value)] ?? is.yesOrNo.safeParse(value).data;
    if (isOn === undefined) this.leave(path, "Slipway cannot work it out, and took it for false");
    return isOn ?? false;
  }

  /** Gives the value only if the tree sets it to something other than the tool's default. */
  changed(path: string): unknown {
    const value = this.take(path);
    return this.isDefault(path) ? undefined : value;
  }

  /** Lists it after all, with what to do. */
  leave(path: string, advice: string): undefined {
    this.advice.set(path, advice);
    return undefined;
  }

  /** Marks settings as being of no use, such as those of a feature that is off. */
  drop(pattern: RegExp): void {
    for (const key of Object.keys(this.tree)) if (pattern.test(key)) this.taken.add(key);
  }

  /** The paths that have been taken. */
  get used(): string[] {
    return [...this.taken];
  }

  private isDefault(path: string): boolean {
    const asText = (value: unknown): string =>
      JSON.stringify(value ?? "", (_, item: unknown) =>
        typeof item === "object" ? item : String(is.yesOrNo.safeParse(item).data ?? item),
      );
    const usual = new Source({}, this.defaults).at(path);
    if (usual === DERIVED) return TEMPLATE.test(asText(this.at(path)));
    return usual !== undefined && asText(this.at(path)) === asText(usual);
  }

  shown(path: string): string {
    const text = JSON.stringify(this.at(path), (key, value: unknown) => {
      if (isMapping(value) && "__ansible_vault" in value) return ENCRYPTED;
      return SECRET_NAME.test(key || path) && typeof value !== "boolean" ? "[secret]" : value;
    });
    const plain = (text ?? "(not set)")
      .replace(/\/\/[^/@\s]+@/g, "//[secret]@")
      .replace(/((pass\w*|token|secret)[= ])[^\s"]+/gi, "$1[secret]");
    return plain.length > 160 ? `${plain.slice(0, 160)}...` : plain;
  }

  /** Each as "PATH: VALUE. WHAT TO DO." */
  left(adviceOf: (path: string) => string = () => NO_KEY): string[] {
    const below = (value: unknown, path: string): string[] => {
      if (this.advice.has(path)) return [];
      if (
        this.taken.has(path) ||
        this.isDefault(path) ||
        [null, "", [], {}].some((empty) => isDeepStrictEqual(value, empty))
      )
        return [];
      const isPartlyUsed = [...this.taken, ...this.advice.keys()].some((each) => each.startsWith(`${path}.`));
      if (!isMapping(value) || !isPartlyUsed) return [path];
      return Object.entries(value).flatMap(([key, item]) => below(item, `${path}.${key}`));
    };
    const paths = [...this.advice.keys(), ...Object.entries(this.tree).flatMap(([key, value]) => below(value, key))];
    return paths.map((path) => `${path}: ${this.shown(path)}. ${this.advice.get(path) ?? adviceOf(path)}.`);
  }
}

/** Stands for a default that the tool works out from other variables. */
export const DERIVED = Symbol("derived");

export interface Converted {
  readonly tool: string;
  readonly config: object;
  /** What was not carried over, and what will differ. */
  readonly left: readonly string[];
}

/** Drops what is not set, and the mappings and lists that this leaves empty. */
export function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  if (!isMapping(value)) return value;
  const entries = Object.entries(value)
    .map(([key, item]) => [key, pruned(item)] as const)
    .filter(([, item]) => item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

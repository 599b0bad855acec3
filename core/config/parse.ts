import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";
import { isMapping } from "./overlay";
import { keyName, type IsBroken, type Path, type Problem } from "./problems";
import { stackSchema, type StackKeys } from "./schema";
import { isSecret } from "./secrets";

type Tree = Record<PropertyKey, unknown>;

/** An empty label is a real label, and an empty flag clears a default. */
const KEEPS_BLANKS = ["labels", "extraArgs"];

/** Pulumi hands a mapping over as JSON text, and a file may hold one that way too. */
export function structured(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** Pulumi hands over a blank value as "", and YAML as null. Both mean that the key is not set. */
function withoutBlanks(value: unknown, path: Path): unknown {
  const isBlank = (item: unknown): boolean => item === null || item === "";
  if (Array.isArray(value)) {
    return value.filter((item) => !isBlank(item)).map((item, index) => withoutBlanks(item, [...path, index]));
  }
  if (!isMapping(value)) return value;
  const keepsBlanks = path.length > 2 && KEEPS_BLANKS.includes(String(path.at(-1)));
  const isHostList = path.length === 1 && path[0] === "hosts";
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, item]) => {
      if (!isBlank(item)) return [[name, withoutBlanks(item, [...path, name])]];
      if (isHostList) return [[name, {}]];
      // A role with no namespaces holds for the whole cluster, which a forgotten list must not come to mean.
      if (path[0] === "access" && name === "namespaces") return [[name, []]];
      return keepsBlanks ? [[name, ""]] : [];
    }),
  );
}

function valueAt(tree: unknown, path: Path): unknown {
  // A list that was written as its only item has no index to follow, and a mapping written as one value has no key.
  const canFollow = (at: unknown, step: PropertyKey): boolean =>
    typeof step === "number" ? Array.isArray(at) : isMapping(at);
  return path.reduce((at, step) => (canFollow(at, step) ? (at as Tree)[step] : at), tree);
}

export function shown(value: unknown, path: Path): string {
  if (Array.isArray(value)) return "a list";
  if (isMapping(value)) return "a mapping";
  if (value === undefined) return "leaving it out";
  const text = JSON.stringify(value);
  const mayHoldSecret = isSecret(path) || /PRIVATE KEY|:[^\s/]*@/.test(text);
  if (mayHoldSecret) return "its value";
  return text.length > 100 ? `${text.slice(0, 100)}...` : text;
}

export function suggestion(given: string, known: readonly string[]): string | undefined {
  const folded = known.map((name) => name.toLowerCase());
  const nearest = closest(given.toLowerCase(), folded);
  const isNear = distance(given.toLowerCase(), nearest) <= Math.max(2, given.length / 3);
  return isNear ? known[folded.indexOf(nearest)] : undefined;
}

function unknownKey(path: Path, known: string): Problem {
  const where = keyName(path);
  const meant = suggestion(String(path.at(-1)), known.split(", "));
  return {
    where,
    what: "there is no such key",
    fix: meant ? `Write ${meant}, if you meant that` : `The keys here are ${known}`,
  };
}

function problemsOf(issue: z.core.$ZodIssue, input: unknown): { path: Path; problem: Problem }[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys
      .map((key) => [...issue.path, key])
      .map((path) => ({ path, problem: unknownKey(path, issue.message) }));
  }
  const isBadKey = issue.code === "custom" && issue.params?.badKey === true;
  const what = isBadKey ? "this name cannot be used" : `${shown(valueAt(input, issue.path), issue.path)} is not valid`;
  return [{ path: issue.path, problem: { where: keyName(issue.path), what, fix: issue.message } }];
}

export interface Parsed {
  readonly keys: StackKeys;
  /** The top-level keys that the file sets to anything. */
  readonly given: readonly string[];
  readonly problems: readonly Problem[];
  readonly isBroken: IsBroken;
}

/** Reads the keys, setting each bad value aside, so that one run reports everything. */
export function parseKeys(given: Tree, directory: string): Parsed {
  return parseWith(stackSchema(directory), given);
}

/** Nothing in the schema may be required. */
export function parseWith<Keys>(schema: z.ZodType<Keys>, given: unknown): Omit<Parsed, "keys"> & { keys: Keys } {
  const input = withoutBlanks(given, []);
  const problems: Problem[] = [];
  const broken: string[] = [];
  for (;;) {
    const result = schema.safeParse(input);
    if (result.success) {
      const isBroken = (key: string): boolean => {
        const wanted = `${key.toLowerCase()}.`;
        return broken.some((other) => other.startsWith(wanted) || wanted.startsWith(other));
      };
      const sections = Object.entries(input as Tree).filter(([, value]) => JSON.stringify(value) !== "{}");
      return { keys: result.data, given: sections.map(([key]) => key), problems, isBroken };
    }
    const found = result.error.issues.flatMap((issue) => problemsOf(issue, input));
    const removals = found.map(({ path, problem }) => {
      const index = path.findIndex((step) => typeof step === "number");
      const key = index < 0 ? path : path.slice(0, index);
      problems.push(problem);
      broken.push(`${key.join(".").toLowerCase()}.`);
      return { parent: valueAt(input, key.slice(0, -1)) as Tree, name: key.at(-1) as PropertyKey };
    });
    for (const { parent, name } of removals) Reflect.deleteProperty(parent, name);
  }
}

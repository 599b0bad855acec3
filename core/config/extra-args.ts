import type { Flags, Text } from "./cluster";
import { named } from "./sections";
import * as is from "./values";

/** A flag's value is one line, or a list for a flag that is given several times. */
export const extraArgs = named(
  "Use a flag's name, as in request-timeout",
  (key) => /^-{0,2}([a-z][a-z\d-]*)$/.exec(key.toLowerCase().replaceAll("_", "-"))?.[1],
  is.list(is.line).transform((values) => (values.length > 1 ? values : (values[0] ?? ""))),
).default({});

export const pairsOf = (flags: Flags): [name: string, value: string][] =>
  Object.entries(flags).flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, value]));

/** As a program reads a flag whose values add up. */
export const joined = (flags: Flags): Text =>
  Object.fromEntries(Object.entries(flags).map(([name, values]) => [name, [values].flat().join(",")]));

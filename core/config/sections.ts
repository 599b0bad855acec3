import { z } from "zod";
import { Mistake, type Value } from "./values";

/** The message of an unknown key carries the known ones, from which `parse` picks a suggestion. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? known : `Write a mapping with the keys ${known}`),
  });
}

/** For settings that a program reads, and that are not Slipway's own. */
export const anyMapping = z.record(z.string(), z.unknown(), { error: "Write a mapping" });

/** The schema of each `named` mapping's values, which the mapping itself hides. */
export const NAMED_VALUES = new WeakMap<object, z.ZodType>();

/** Gives the key's name, or why it cannot have one. */
function renamed(key: string, rename: (key: string) => string | undefined, fix: string): string | Mistake {
  try {
    return rename(key.trim()) ?? new Mistake(fix);
  } catch (error) {
    if (error instanceof Mistake) return error;
    throw error;
  }
}

/** A mapping whose keys the user chooses. Two keys that `rename` makes alike are refused, so that neither is lost. */
export function named<T>(
  fix: string,
  rename: (key: string) => string | undefined,
  value: Value<T>,
): Value<Record<string, T>> {
  const mapping = z.record(z.string(), z.unknown(), { error: "Write a mapping of names to values" });
  NAMED_VALUES.set(mapping, value);
  return mapping.transform((input, context) => {
    const result = new Map<string, T>();
    for (const [key, item] of Object.entries(input)) {
      const name = renamed(key, rename, fix);
      const parsed = value.safeParse(item);
      if (name instanceof Mistake || result.has(name)) {
        const message =
          name instanceof Mistake ? name.message : `It means the same as another key here, ${name}: keep one`;
        context.addIssue({ code: "custom", path: [key], message, params: { badKey: true } });
      } else if (parsed.success) result.set(name, parsed.data);
      for (const issue of parsed.error?.issues ?? []) context.addIssue({ ...issue, path: [key, ...issue.path] });
    }
    return Object.fromEntries([...result].sort(([one], [other]) => (one < other ? -1 : 1)));
  });
}

import type { Settings } from "./cluster";

export function isMapping(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function overlay(base: Settings, over: Settings): Settings {
  const merged = Object.entries(over).map(([name, value]): [string, unknown] => {
    const under = base[name];
    return [name, isMapping(under) && isMapping(value) ? overlay(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

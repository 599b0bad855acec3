import { dirname, join } from "node:path";

/** The package's folder. The compiled code runs from `dist`, while scripts and other data stay beside the source. */
export const ROOT = dirname(require.resolve("slipway/package.json"));

export const packagePath = (...names: string[]): string => join(ROOT, ...names);

/* eslint-disable @typescript-eslint/no-require-imports -- Only a command that works on the lab loads the lab's code. */
export const labCommands = (): typeof import("../lab/commands") => require("../lab/commands");
export const labSupply = (): typeof import("../lab/supply") => require("../lab/supply");
export const labVerbs = (): typeof import("../lab/verbs") => require("../lab/verbs");

import { Console } from "node:console";

process.env.SLIPWAY_SOURCES = "registries";
// Jest's own would follow each line of a build's progress with a stack trace.
globalThis.console = new Console(process.stdout, process.stderr);
// The first scenario on a new machine builds the lab's programs.
jest.setTimeout((expect.getState().testPath.includes("/tests/lab/") ? 40 : 3) * 60_000);

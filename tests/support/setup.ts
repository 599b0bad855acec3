import { Console } from "node:console";

process.env.SLIPWAY_SOURCES = "registries";
// Jest's own would follow each line of a build's progress with a stack trace.
globalThis.console = new Console(process.stdout, process.stderr);
// The first scenario on a new machine builds the lab's programs.
const MINUTES = { "/tests/conformance/": 180, "/tests/lab/vm/": 90, "/tests/lab/": 40, "/tests/soak/": 40, "": 3 };
const [, minutes] = Object.entries(MINUTES).find(([folder]) => expect.getState().testPath.includes(folder));
jest.setTimeout(minutes * 60_000);

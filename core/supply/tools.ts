import { execFile } from "node:child_process";
import { delimiter, resolve } from "node:path";
import { promisify } from "node:util";
import { refuse, type Text } from "../config";

const PURPOSES = { crane: "move images", helm: "render charts" };

export interface ToolOptions {
  /** Its copy serves where `PATH` has none. */
  readonly bundle?: string;
  readonly env?: Text;
  readonly input?: string;
}

/** Runs a program on this machine, and gives its output. A failure's message is what it said. */
export async function runTool(
  tool: keyof typeof PURPOSES,
  words: readonly string[],
  options: ToolOptions,
): Promise<string> {
  const PATH = [process.env.PATH, ...(options.bundle === undefined ? [] : [resolve(options.bundle, "bin")])].join(
    delimiter,
  );
  const running = promisify(execFile)(tool, words, {
    env: { ...process.env, ...options.env, PATH },
    maxBuffer: 1 << 28,
  });
  running.child.stdin?.on("error", () => {}).end(options.input);
  try {
    return (await running).stdout;
  } catch (error) {
    const { code, stderr } = error as { code: unknown; stderr?: string };
    if (code === "ENOENT") refuse(tool, `it is not on PATH, and Slipway needs it to ${PURPOSES[tool]}`, "Install it");
    const said = stderr?.trim() || `${tool} failed with ${String(code)}`;
    throw new Error(said.slice(Math.max(0, said.lastIndexOf("Error: "))).slice(0, 2000));
  }
}

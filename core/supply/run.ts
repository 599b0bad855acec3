import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { once } from "node:events";

export type Command = readonly [program: string, ...values: string[]];

/** Runs a program to its end and gives its output. A failure carries the end of what it said. */
export async function run([program, ...values]: Command, options: SpawnOptions = {}): Promise<string> {
  const child = spawn(program, values, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const [[code], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  if (code === 0) return stdout;
  throw new Error(`${[program, ...values].join(" ")} failed:\n${(stderr || stdout).slice(-3000).trim()}`);
}

/** Waits for a child that shares the terminal, and leaves it to that child how a signal ends the work. */
export async function whileAttached<T>(child: ChildProcess, ended: Promise<T>): Promise<T> {
  // The terminal sends Ctrl-C to the child too, and Pulumi takes a second one for an order to stop at once.
  const ignore = (): void => {};
  const pass = (): boolean => child.kill("SIGTERM");
  process.on("SIGINT", ignore).on("SIGTERM", pass);
  try {
    return await ended;
  } finally {
    process.off("SIGINT", ignore).off("SIGTERM", pass);
  }
}

/** Hands the terminal to a program, and gives its exit code. */
export async function runAttached([program, ...values]: Command, env = process.env): Promise<number> {
  const child = spawn(program, values, { env, stdio: "inherit" });
  const [code] = (await whileAttached(child, once(child, "exit"))) as [number | null];
  return code ?? 1;
}

export function isOnPath(program: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

import { spawn } from "node:child_process";
import { existsSync, openSync, closeSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../core/supply/run";

/** A process ID is used again after a reboot or a crash, but never with the same start time. */
function identityOf(pid: number): string | undefined {
  try {
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return state === "Z" ? undefined : `${pid} ${fields[18]} ${boot}`;
  } catch {
    return undefined;
  }
}

export function remember(file: string, pid = process.pid): void {
  writeFileSync(`${file}.new`, identityOf(pid) ?? "");
  renameSync(`${file}.new`, file);
}

/** The ID of the process that this file remembers, if it still runs. */
export function living(file: string): number | undefined {
  const identity = existsSync(file) ? readFileSync(file, "utf8") : "";
  return identityOf(parseInt(identity)) === identity ? parseInt(identity) : undefined;
}

export function startDetached([program, ...values]: Command, log: string, env = process.env): number {
  const output = openSync(log, "w");
  const child = spawn(program, values, { detached: true, stdio: ["ignore", output, output], env });
  closeSync(output);
  child.unref();
  return child.pid ?? 0;
}

/** Tells whether it came true in time. */
export async function until(seconds: number, isTrue: () => unknown): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await isTrue())) {
    if (Date.now() > deadline) return false;
    await sleep(50);
  }
  return true;
}

export async function end(file: string): Promise<void> {
  const pid = living(file);
  if (pid === undefined) return;
  process.kill(pid, "SIGKILL");
  await until(10, () => !living(file));
}

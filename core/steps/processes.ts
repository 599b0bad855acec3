import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

export interface RunningProcess {
  /** Its number and when it started, since numbers are used again. */
  readonly id: string;
  readonly parent: number;
  readonly words: readonly string[];
}

/** Container images often lack `ps`. */
export function fromProc(pid: number): RunningProcess {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The fields follow the program's name, which is in brackets and may hold anything. See proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const words = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  return { id: `${pid} ${fields[19]}`, parent: Number(fields[1]), words };
}

/** macOS has no /proc. `ps` joins the arguments with spaces, so the program's path is asked for by itself. */
export function fromPs(pid: number): RunningProcess {
  const ask = (column: string): string =>
    execFileSync("ps", ["-ww", "-o", `${column}=`, "-p", String(pid)], { encoding: "utf8", stdio: "pipe" }).trim();
  const [program, line] = [ask("comm"), ask("args")];
  const rest = line.startsWith(`${program} `) ? line.slice(program.length) : line.replace(/^\S+/, "");
  return {
    id: `${pid} ${ask("lstart")}`,
    parent: Number(ask("ppid")),
    words: [program, ...(rest.match(/\S+/g) ?? [])],
  };
}

/** This process, its parent, and so on, as far as this account may see them. */
export function ancestry(read = existsSync("/proc/self/stat") ? fromProc : fromPs): RunningProcess[] {
  const found = [read(process.pid)];
  for (let pid = process.ppid; pid > 0; pid = found.at(-1)?.parent ?? 0) {
    try {
      found.push(read(pid));
    } catch {
      break;
    }
  }
  return found;
}

import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

export const CACHE =
  process.env.SLIPWAY_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "slipway");
const SCRATCH = join(CACHE, "scratch");
let scratchCount = 0;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Lends an empty folder on the cache's file system, and clears away those of runs that were cut off. */
export async function withScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = join(SCRATCH, `${process.pid}-${scratchCount++}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(SCRATCH).filter((name) => !isAlive(parseInt(name)))) {
    rmSync(join(SCRATCH, name), { recursive: true, force: true });
  }
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Makes a file or folder unless it exists. It appears by a rename, so set-up that is cut off resumes there. */
export async function cached(
  path: string,
  make: (target: string) => Promise<unknown>,
  doing?: string,
): Promise<string> {
  if (existsSync(path)) return path;
  const began = Date.now();
  const seconds = (): number => Math.round((Date.now() - began) / 1000);
  if (doing) console.error(`${doing}...`);
  const ticker = setInterval(() => doing && console.error(`  ${seconds()} s, still at it`), 30_000);
  try {
    await withScratch(async (folder) => {
      await make(join(folder, "made"));
      mkdirSync(dirname(path), { recursive: true });
      if (!existsSync(path)) renameSync(join(folder, "made"), path);
    });
  } finally {
    clearInterval(ticker);
  }
  if (doing) console.error(`  done in ${seconds()} s`);
  return path;
}

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

/** A folder that only this user can read, and that goes even on Ctrl-C, since it may hold keys. */
export async function withPrivateFolder<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(parent, ".slipway-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  const abort = (): never => {
    remove();
    process.exit(130);
  };
  process.on("SIGINT", abort).on("SIGTERM", abort);
  try {
    return await work(folder);
  } finally {
    process.off("SIGINT", abort).off("SIGTERM", abort);
    remove();
  }
}

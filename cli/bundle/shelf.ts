import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  BUNDLE_FORMAT,
  LOCK_FILE,
  faultOf,
  readLock,
  sumOf,
  type Entry,
  type Lock,
} from "../../core/supply/bundle/lock";
import { refuse } from "../../core/config";

const SCRATCH = ".partial";

/** A bundle in the making. The lock is written after each file, so a run that is cut off resumes there. */
export class Shelf {
  private readonly lock: Lock;
  private readonly wanted = new Set<string>();

  constructor(
    readonly folder: string,
    target: Pick<Lock, "architecture" | "system">,
  ) {
    mkdirSync(folder, { recursive: true });
    const old = existsSync(join(folder, LOCK_FILE)) ? readLock(folder) : undefined;
    if (old === undefined && readdirSync(folder).some((name) => !name.startsWith("."))) {
      refuse("--out", `${folder} holds files, and is no bundle`, "Give an empty or new folder");
    }
    if (old && (old.architecture !== target.architecture || old.system !== target.system)) {
      refuse("--out", `${folder} is a bundle for ${old.system} on ${old.architecture}`, "Give another folder");
    }
    this.lock = { format: BUNDLE_FORMAT, complete: false, ...target, files: old?.files ?? {} };
    this.save();
  }

  /**
   * @param source While this stays the same, an intact file is kept. With none it is always made again.
   * @param make Writes the file, and may use the folder around it.
   */
  async put(
    path: string,
    source: string | undefined,
    make: (target: string) => Promise<Entry["manifest"] | void>,
  ): Promise<void> {
    if (this.wanted.has(path)) return;
    this.wanted.add(path);
    const [file, had] = [join(this.folder, path), this.lock.files[path]];
    const isKept = source !== undefined && had?.source === source && (await faultOf(file, had)) === undefined;
    console.error(`${isKept ? "kept  " : "adding"}  ${path}`);
    if (isKept) return;
    const made = join(this.folder, SCRATCH, "made");
    rmSync(dirname(made), { recursive: true, force: true });
    mkdirSync(dirname(made));
    const manifest = (await make(made)) ?? undefined;
    mkdirSync(dirname(file), { recursive: true });
    renameSync(made, file);
    this.lock.files[path] = { sha256: await sumOf(file), size: statSync(file).size, source, manifest };
    this.save();
  }

  /** Drops what an earlier stack needed and this one does not. */
  close(): Lock {
    for (const path of Object.keys(this.lock.files).filter((each) => !this.wanted.has(each))) {
      if (!path.split("/").includes("..")) rmSync(join(this.folder, path), { force: true });
      delete this.lock.files[path];
    }
    rmSync(join(this.folder, SCRATCH), { recursive: true, force: true });
    this.lock.complete = true;
    this.save();
    return this.lock;
  }

  private save(): void {
    writeFileSync(join(this.folder, `.${LOCK_FILE}`), `${JSON.stringify(this.lock, undefined, 2)}\n`);
    renameSync(join(this.folder, `.${LOCK_FILE}`), join(this.folder, LOCK_FILE));
  }
}

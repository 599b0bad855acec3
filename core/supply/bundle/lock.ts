import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { refuse, type Problem } from "../../config";
import { readText } from "../../config/files";

export const BUNDLE_FORMAT = 1;
export const LOCK_FILE = "lock.json";
export const MAKE_AGAIN = "Run slipway bundle for this stack file on a connected machine, and copy the folder again";

export interface Entry {
  sha256: string;
  size: number;
  /** An image's name, or what else tells whether the file is still the one that is wanted. */
  source?: string;
  manifest?: { mediaType: string; digest: string; size: number };
}

export interface Lock {
  format: number;
  complete: boolean;
  architecture: string;
  /** The one that the OS packages are for, as `debian 12`. */
  system: string;
  files: Record<string, Entry>;
}

const entrySchema = z.object({
  sha256: z.string(),
  size: z.number(),
  source: z.string().optional(),
  manifest: z.object({ mediaType: z.string(), digest: z.string(), size: z.number() }).optional(),
});

const lockSchema = z.object({
  format: z.number(),
  complete: z.boolean(),
  architecture: z.string(),
  system: z.string(),
  files: z.record(z.string(), entrySchema),
});

export async function sumOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file, { highWaterMark: 1 << 20 }), hash);
  return hash.digest("hex");
}

export function readLock(folder: string): Lock {
  const file = join(folder, LOCK_FILE);
  if (!existsSync(file)) refuse(file, "it is missing", MAKE_AGAIN);
  let content: Partial<Lock> | undefined;
  try {
    content = JSON.parse(readText(file)) as Partial<Lock>;
  } catch {
    // It is refused below, like any other that is no lock.
  }
  if (Number(content?.format) > BUNDLE_FORMAT) {
    refuse(file, `it has format ${content?.format}, from a newer Slipway`, "Use the Slipway in that bundle");
  }
  return lockSchema.safeParse(content).data ?? refuse(file, "it is damaged", MAKE_AGAIN);
}

export async function faultOf(file: string, { sha256, size }: Entry): Promise<string | undefined> {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found?.isFile()) return "it is missing";
  if (found.size !== size) return `it is damaged: it has ${found.size} bytes, not ${size}`;
  return (await sumOf(file)) === sha256 ? undefined : "it is damaged: its checksum is not the lock's";
}

export async function damageIn(folder: string, { complete, files }: Lock): Promise<Problem[]> {
  const problems = complete ? [] : [{ where: folder, what: "its making was cut short", fix: MAKE_AGAIN }];
  for (const [path, entry] of Object.entries(files)) {
    const what = await faultOf(join(folder, path), entry);
    if (what) problems.push({ where: join(folder, path), what, fix: "Copy it again from where the bundle was made" });
  }
  return problems;
}

import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { statSync } from "node:fs";
import { NAME_ANNOTATIONS, type Descriptor, type Image } from "./archive";

/** On disk, where /tmp may be memory. */
export async function withSpace<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(process.env.TMPDIR ?? "/var/tmp", "slipway-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function writeIndex(folder: string, name: string, descriptor: Descriptor): void {
  const annotations = Object.fromEntries(NAME_ANNOTATIONS.map((key) => [key, name]));
  writeFileSync(join(folder, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
  writeFileSync(
    join(folder, "index.json"),
    JSON.stringify({ schemaVersion: 2, manifests: [{ ...descriptor, annotations }] }),
  );
}

async function unpack({ path, descriptor, made }: Image, folder: string): Promise<void> {
  const { extract } = await import("tar");
  const isWanted = (member: string): boolean => (made ? member in made.blobs : member.startsWith("blobs/"));
  const filter = (member: string): boolean => isWanted(posix.normalize(member));
  await extract({ file: path, cwd: folder, strict: true, preserveOwner: false, maxReadSize: 1 << 20, filter });
  if (made === undefined) return;
  const blob = (digest: string): string => join(folder, "blobs", ...digest.split(":"));
  mkdirSync(join(folder, "blobs/sha256"), { recursive: true });
  for (const [member, digest] of Object.entries(made.blobs)) renameSync(join(folder, member), blob(digest));
  writeFileSync(blob(descriptor.digest), made.manifest);
}

/** Lends an OCI layout that names this image alone, whatever form it came in. */
export function withLayout<T>(image: Image, work: (folder: string) => Promise<T>): Promise<T> {
  return withSpace(async (folder) => {
    if (statSync(image.path).isDirectory()) symlinkSync(resolve(image.path, "blobs"), join(folder, "blobs"));
    else await unpack(image, folder);
    writeIndex(folder, image.name, image.descriptor);
    return work(folder);
  });
}

import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cached, withScratch } from "../cache";
import { run } from "../run";
import { ARCHITECTURE } from "./source";

export interface Image {
  /** Its upstream name, less the registry. */
  readonly name: string;
  readonly tag: string;
  /** For each path in the image, the file to put there. */
  readonly files: Readonly<Record<string, string>>;
  readonly links?: Readonly<Record<string, string>>;
  readonly entrypoint?: readonly string[];
}

export const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";

async function layerOf({ files, links = {} }: Image): Promise<Buffer> {
  return withScratch(async (scratch) => {
    const place = (path: string): string => {
      mkdirSync(dirname(join(scratch, "root", path)), { recursive: true });
      return join(scratch, "root", path);
    };
    for (const [path, file] of Object.entries(files)) copyFileSync(file, place(path));
    for (const [path, target] of Object.entries(links)) symlinkSync(target, place(path));
    await run(["tar", "--create", "--mode=a+rX", "--file", "layer", "--directory", "root", "."], { cwd: scratch });
    return readFileSync(join(scratch, "layer"));
  });
}

/** Lays an image of one layer out under the paths that a registry serves. */
export async function publishImage(root: string, image: Image): Promise<void> {
  const folder = join(root, "v2", image.name);
  const store = (kind: string, mediaType: string, content: Buffer): { digest: string } & Record<string, unknown> => {
    const digest = `sha256:${createHash("sha256").update(content).digest("hex")}`;
    mkdirSync(join(folder, kind), { recursive: true });
    writeFileSync(join(folder, kind, digest), content);
    return { mediaType, digest, size: content.length };
  };
  const json = (value: object): Buffer => Buffer.from(JSON.stringify(value));
  await cached(join(folder, "manifests", image.tag), async (target) => {
    const layer = store("blobs", "application/vnd.oci.image.layer.v1.tar", await layerOf(image));
    const settings = {
      architecture: ARCHITECTURE,
      os: "linux",
      config: { Entrypoint: image.entrypoint, Env: ["PATH=/usr/local/bin:/bin"] },
      rootfs: { type: "layers", diff_ids: [layer.digest] },
    };
    const config = store("blobs", "application/vnd.oci.image.config.v1+json", json(settings));
    const manifest = json({ schemaVersion: 2, mediaType: MANIFEST_TYPE, config, layers: [layer] });
    symlinkSync(store("manifests", MANIFEST_TYPE, manifest).digest, target);
  });
}

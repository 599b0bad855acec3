import { createHash } from "node:crypto";
import { copyFileSync, cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { Descriptor } from "../../core/supply/images/archive";
import { partsOf } from "../../core/supply/images/names";
import type { Text } from "../../core/config";
import { cached, withScratch } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
import { needPackages } from "./needs";
import { ARCHITECTURE } from "../../core/supply/source";

export interface Image {
  /** Its upstream name, less the registry. */
  readonly name: string;
  readonly tag: string;
  /** Folders that each become a layer under the image's own files. */
  readonly layers?: readonly string[];
  /** For each path in the image, the file to put there. */
  readonly files: Text;
  /** For each path in the image, the text to put there. */
  readonly texts?: Text;
  readonly links?: Text;
  /** For each path in the image, what `setcap` gives it. */
  readonly capabilities?: Text;
  readonly entrypoint?: readonly string[];
  readonly command?: readonly string[];
  readonly user?: string;
  /** The default is Docker's, as on registry.k8s.io. */
  readonly format?: keyof typeof MEDIA_TYPES;
}

const MEDIA_TYPES = {
  docker: {
    index: "application/vnd.docker.distribution.manifest.list.v2+json",
    manifest: "application/vnd.docker.distribution.manifest.v2+json",
    config: "application/vnd.docker.container.image.v1+json",
    layer: "application/vnd.docker.image.rootfs.diff.tar.gzip",
  },
  oci: {
    index: "application/vnd.oci.image.index.v1+json",
    manifest: "application/vnd.oci.image.manifest.v1+json",
    config: "application/vnd.oci.image.config.v1+json",
    layer: "application/vnd.oci.image.layer.v1.tar+gzip",
  },
};
/** The lab's own is never the first, so that a client has to choose. */
const PLATFORMS = ["ppc64le", "amd64", "arm64"];
const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const SETCAP = "/sbin/setcap";

const digestOf = (content: Buffer): string => `sha256:${createHash("sha256").update(content).digest("hex")}`;
const json = (value: object): Buffer => Buffer.from(JSON.stringify(value));

function archiveOf(folder: string): Promise<Buffer> {
  return withScratch(async (cwd) => {
    const options = ["--mode=a+rX", "--xattrs", "--xattrs-include=security.capability"];
    // Access times would make the same folder another layer in each image.
    options.push("--pax-option=delete=atime,delete=ctime");
    await run(["tar", "--create", ...options, "--file", "layer", "--directory", folder, "."], { cwd });
    return readFileSync(join(cwd, "layer"));
  });
}

async function layerOf(content: Pick<Image, "files" | "texts" | "links" | "capabilities">): Promise<Buffer> {
  const { files, texts = {}, links = {}, capabilities = {} } = content;
  return withScratch(async (scratch) => {
    const place = (path: string): string => {
      mkdirSync(dirname(join(scratch, "root", path)), { recursive: true });
      return join(scratch, "root", path);
    };
    for (const [path, file] of Object.entries(files)) copyFileSync(file, place(path));
    for (const [path, text] of Object.entries(texts)) writeFileSync(place(path), text);
    for (const [path, target] of Object.entries(links)) symlinkSync(target, place(path));
    for (const [path, given] of Object.entries(capabilities)) {
      await needPackages({ [SETCAP]: "libcap2-bin" });
      await run([SETCAP, given, place(path)]);
    }
    mkdirSync(join(scratch, "root"), { recursive: true });
    return archiveOf(join(scratch, "root"));
  });
}

/**
 * Lays an image out under the paths that a registry serves. As upstream, its tag names an index of several platforms.
 * Only the lab's own platform has the files.
 */
export async function publishImage(root: string, image: Image): Promise<void> {
  const types = MEDIA_TYPES[image.format ?? "docker"];
  const folder = join(root, "v2", image.name);
  const store = (kind: string, mediaType: string, content: Buffer): Descriptor => {
    const digest = digestOf(content);
    mkdirSync(join(folder, kind), { recursive: true });
    writeFileSync(join(folder, kind, digest), content);
    return { mediaType, digest, size: content.length };
  };
  const storePlatform = async (architecture: string): Promise<object> => {
    const absent = { files: {}, texts: { README: `The lab has no ${image.name} for ${architecture}.\n` } };
    const content: Omit<Image, "name" | "tag"> = architecture === ARCHITECTURE ? image : absent;
    const archives = await Promise.all([...(content.layers ?? []).map(archiveOf), layerOf(content)]);
    const packed = await Promise.all(archives.map((archive) => promisify(gzip)(archive, { level: 1 })));
    const layers = packed.map((layer) => store("blobs", types.layer, layer));
    const platform = { architecture, os: "linux" };
    const settings = {
      ...platform,
      config: { Entrypoint: image.entrypoint, Cmd: image.command, User: image.user, Env: [`PATH=${PATH}`] },
      rootfs: { type: "layers", diff_ids: archives.map(digestOf) },
    };
    const config = store("blobs", types.config, json(settings));
    const manifest = json({ schemaVersion: 2, mediaType: types.manifest, config, layers });
    return { ...store("manifests", types.manifest, manifest), platform };
  };
  await cached(join(folder, "manifests", image.tag), async (target) => {
    const manifests = await Promise.all(PLATFORMS.map(storePlatform));
    const index = json({ schemaVersion: 2, mediaType: types.index, manifests });
    symlinkSync(store("manifests", types.index, index).digest, target);
  });
}

/** Lays an image of another registry out in the same way, for the lab's own platform only. */
export async function pullImage(root: string, craneFolder: string, name: string): Promise<void> {
  const { path, tag } = partsOf(name);
  const folder = join(root, "v2", path);
  const pull = async (target: string): Promise<void> => {
    const layout = `${target}.layout`;
    await run([join(craneFolder, "crane"), "pull", "--format=oci", `--platform=linux/${ARCHITECTURE}`, name, layout]);
    const [{ digest }] = (JSON.parse(readFileSync(join(layout, "index.json"), "utf8")) as { manifests: [Descriptor] })
      .manifests;
    for (const sum of readdirSync(join(layout, "blobs/sha256"))) {
      const kind = `sha256:${sum}` === digest ? "manifests" : "blobs";
      cpSync(join(layout, "blobs/sha256", sum), join(folder, kind, `sha256:${sum}`));
    }
    symlinkSync(digest, target);
  };
  await cached(join(folder, "manifests", tag.slice(1)), pull, `Pulling ${name}`);
}

/** Finds the images in an archive of `docker save`, plain or gzipped, or in an OCI layout, packed or not. */
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, join, posix, relative } from "node:path";
import { Refusal, messageOf, refuse, type Text } from "../../config";
import { readText } from "../../config/files";
import { sha256 } from "../../steps/spec";
import { fullImageName } from "./names";

export interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
  readonly annotations?: Text;
}

export interface Image {
  readonly name: string;
  /** Of its archive or layout, from the project. */
  readonly path: string;
  /** Of its manifest, whose digest it has in any registry. */
  readonly descriptor: Descriptor;
  /** Docker's format has no manifest, so one is made. `blobs` gives the digest of each member that it names. */
  readonly made?: { readonly manifest: string; readonly blobs: Text };
}

interface Member {
  readonly path: string;
  readonly digest: string;
  readonly size: number;
  readonly isGzipped: boolean;
  readonly json?: string;
}

type Members = ReadonlyMap<string, Member>;

const OCI = "application/vnd.oci.image";
export const NAME_ANNOTATIONS = ["io.containerd.image.name", "org.opencontainers.image.ref.name"] as const;
const MOST_JSON_BYTES = 4 << 20;

/** One pass, which keeps only the small JSON files. */
async function membersOf(file: string): Promise<Members> {
  const { list } = await import("tar");
  const members = new Map<string, Member>();
  const links = new Map<string, string>();
  await list({
    file,
    strict: true,
    maxReadSize: 1 << 20,
    onReadEntry(entry) {
      const [path, { size, linkpath, type }] = [posix.normalize(entry.path), entry];
      if (linkpath) links.set(path, posix.join(type === "Link" ? "." : posix.dirname(path), linkpath));
      const hash = createHash("sha256");
      const kept: Buffer[] = [];
      let first: number | undefined;
      entry.on("data", (chunk) => {
        first ??= chunk[0];
        hash.update(chunk);
        if (size < MOST_JSON_BYTES && "{[".includes(String.fromCharCode(first ?? 0))) kept.push(Buffer.from(chunk));
      });
      entry.on("end", () => {
        const [digest, json] = [`sha256:${hash.digest("hex")}`, Buffer.concat(kept).toString()];
        members.set(path, { path, digest, size, isGzipped: first === 0x1f, json });
      });
    },
  });
  for (const [path, target] of links) members.set(path, memberOf(members, target));
  for (const { path, digest, size } of members.values()) {
    const named = /^blobs\/sha256\/(\w{64})$/.exec(path)?.[1];
    if (named && size > 0 && digest !== `sha256:${named}`) throw new Error(`${path} is damaged`);
  }
  return members;
}

function memberOf(members: Members, path: string): Member {
  const member = members.get(posix.normalize(path));
  if (member === undefined) throw new Error(`it lacks ${path}`);
  return member;
}

function dockerImages(path: string, members: Members): Image[] {
  type Saved = { Config: string; RepoTags?: string[] | null; Layers: string[] };
  return (JSON.parse(members.get("manifest.json")?.json || "[]") as Saved[]).flatMap(({ Config, RepoTags, Layers }) => {
    const [config, layers] = [memberOf(members, Config), Layers.map((layer) => memberOf(members, layer))];
    const { rootfs } = JSON.parse(config.json ?? "") as { rootfs: { diff_ids: string[] } };
    const damaged = layers.find(({ isGzipped, digest }, index) => !isGzipped && digest !== rootfs.diff_ids[index]);
    if (damaged) throw new Error(`${damaged.path} is damaged`);
    const described = (type: string, { digest, size }: Member): Descriptor => ({
      mediaType: `${OCI}.${type}`,
      digest,
      size,
    });
    const mediaType = `${OCI}.manifest.v1+json`;
    const manifest = JSON.stringify({
      ...{ schemaVersion: 2, mediaType, config: described("config.v1+json", config) },
      layers: layers.map((layer) => described(`layer.v1.tar${layer.isGzipped ? "+gzip" : ""}`, layer)),
    });
    const descriptor = { mediaType, digest: `sha256:${sha256(manifest)}`, size: manifest.length };
    const blobs = Object.fromEntries([config, ...layers].map((member) => [member.path, member.digest]));
    return (RepoTags ?? []).map((name) => ({ name: fullImageName(name), path, descriptor, made: { manifest, blobs } }));
  });
}

/** A layout that gives only a tag takes its name from its file. */
function layoutImages(path: string, index: string): Image[] {
  return (JSON.parse(index) as { manifests: Descriptor[] }).manifests.flatMap(
    ({ annotations, mediaType, digest, size }) => {
      const given = NAME_ANNOTATIONS.map((key) => annotations?.[key]).find(Boolean);
      if (given === undefined) return [];
      const name = /[/:]/.test(given) ? given : `${basename(path).replace(/\.(tar|tgz|tar\.gz)$/i, "")}:${given}`;
      return { name: fullImageName(name), path, descriptor: { mediaType, digest, size } };
    },
  );
}

async function read(path: string): Promise<Image[]> {
  if (statSync(path).isDirectory()) {
    if (!existsSync(join(path, "index.json"))) throw new Error("it has no index.json");
    return layoutImages(path, readText(join(path, "index.json")));
  }
  const members = await membersOf(path);
  // Newer releases of Docker write both, and their index may name platforms that the archive lacks.
  const saved = dockerImages(path, members);
  return saved.length > 0 || !members.has("index.json")
    ? saved
    : layoutImages(path, memberOf(members, "index.json").json ?? "");
}

export async function imagesIn(file: string): Promise<Image[]> {
  const path = relative(".", file);
  const fix = "Save it again by name, as in docker save example.com/app:1.2";
  const images = await read(path).catch((error: unknown) => {
    throw new Refusal([{ where: path, what: `it is no whole image archive or layout (${messageOf(error)})`, fix }]);
  });
  return images.length > 0 ? images : refuse(path, "it holds no image that has a name", fix);
}

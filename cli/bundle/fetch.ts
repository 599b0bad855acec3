/** Brings each kind of file, by the mirrors and the proxy that the stack names. */
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PACKAGES_FILE, downloadPath, imagePath } from "../../core/supply/bundle/contents";
import { sumOf } from "../../core/supply/bundle/lock";
import type { Descriptor } from "../../core/supply/images/archive";
import { crane } from "../../core/supply/images/crane";
import { writeIndex } from "../../core/supply/images/layout";
import { nameIn, partsOf } from "../../core/supply/images/names";
import type { Artifact } from "../../core/supply/artifacts";
import { download, throughMirror } from "../../core/supply/download";
import { sumIn } from "../../core/supply/sums";
import { Refusal, messageOf, refuse, type Cluster, type Downloads } from "../../core/config";
import { SECRET } from "../../core/config/secrets";
import { run } from "../../core/supply/run";
import { ARCHITECTURE } from "../../core/supply/source";
import type { Shelf } from "./shelf";
import { packagePath } from "../../core/package";

export function addArtifact(
  shelf: Shelf,
  { url, sums, sha256 }: Artifact,
  { mirror, checksums }: Downloads,
): Promise<void> {
  const pin = checksums[url] ?? checksums[basename(url)] ?? sha256;
  const get = (from: string): Promise<Buffer> =>
    download(throughMirror(from, mirror)).catch((error: unknown) =>
      refuse(
        throughMirror(from, mirror),
        `it cannot be downloaded (${messageOf(error)})`,
        "Run this again, or set downloads.mirror",
      ),
    );
  return shelf.put(downloadPath(url), [url, pin ?? []].flat().join(" "), async (target) => {
    const wanted =
      pin ??
      (sums && sumIn(String(await get(sums)), basename(url))) ??
      refuse(url, "no checksum is published for it", "Set one under downloads.checksums");
    writeFileSync(target, await get(url));
    const found = await sumOf(target);
    if (found !== wanted) {
      refuse(
        url,
        `its checksum ${found} is not the one that is ${pin ? "pinned" : "published"}`,
        "Check its source, and downloads.checksums",
      );
    }
  });
}

export function addImage(shelf: Shelf, name: string, registries: Cluster["containerd"]["registries"]): Promise<void> {
  const { host, digest } = partsOf(name);
  return shelf.put(imagePath(name), name, async (target) => {
    const failures: string[] = [];
    for (const url of [...(registries[host]?.mirrors ?? []), `https://${host}`].map((each) => new URL(each))) {
      const address = url.host + url.pathname.replace(/^\/v2\b|\/$/g, "");
      const layout = join(dirname(target), `layout-${failures.length}`);
      // With no passphrase a secure value cannot be read, and crane takes the user's own Docker login.
      const [user, password, ca] = (["username", "password", "ca"] as const)
        .map((key) => registries[url.host]?.[key])
        .map((value) => (value === SECRET ? undefined : value));
      // One platform of an index would have another digest than the name asks for.
      const flags = [
        ...(digest ? [] : [`--platform=linux/${ARCHITECTURE}`]),
        ...(url.protocol === "http:" ? ["--insecure"] : []),
      ];
      try {
        await crane(
          { address, user: password && user, password, ca },
          ["pull", "--format=oci", ...flags, nameIn(address, name), layout],
          shelf.folder,
        );
      } catch (error) {
        if (error instanceof Refusal) throw error;
        failures.push(messageOf(error));
        continue;
      }
      const [{ mediaType, digest: found, size }] = (
        JSON.parse(readFileSync(join(layout, "index.json"), "utf8")) as { manifests: [Descriptor] }
      ).manifests;
      writeIndex(layout, name, { mediaType, digest: found, size });
      await run(["tar", "--create", "--file", target, "--directory", layout, "."]);
      return { mediaType, digest: found, size };
    }
    return refuse(
      name,
      `it cannot be pulled (${failures.join("; ")})`,
      "Put its archive in its module's images folder, or name a mirror under containerd.registries",
    );
  });
}

/** @param needs Each as "PROOF DEB RPM". */
export function addPackages(
  shelf: Shelf,
  needs: readonly string[],
  { packages = "", packagesKey = "" }: Downloads,
): Promise<void> {
  return shelf.put(PACKAGES_FILE, needs.join("\n"), async (target) => {
    await run(["bash", packagePath("cli/bundle/packages.sh"), target, packages, packagesKey, ...needs]);
  });
}

import { join, relative } from "node:path";
import type { Host } from "../../config";
import type { Carried } from "../../steps/push";
import { ARCHITECTURES, kubernetesPrograms, programArtifact } from "../artifacts";
import { PACKAGES_FILE, artifactsFor, downloadPath, type Versioned } from "./contents";

export const PACKAGES_URL = `own/${PACKAGES_FILE}`;

/** What a host is sent in place of its downloads: the user's own builds, and all that an opened bundle has for it. */
export function carriedTo(plan: Versioned, host: Host): Carried[] {
  const { cluster } = plan;
  const { binaries, bundle, checksums } = cluster.downloads;
  const own = (folder: string): Carried[] =>
    kubernetesPrograms(cluster, host).map((name) => {
      const { url, sha256: sum = "" } = programArtifact(cluster, name);
      return { path: relative(".", join(folder, name)), url, sum };
    });
  const bundled = (folder: string): Carried[] => {
    const urls = new Set(ARCHITECTURES.flatMap((each) => artifactsFor(plan, host, each).map(({ url }) => url)));
    return [PACKAGES_URL, ...urls].flatMap((url) => {
      const [sum, path] = [checksums[url], url === PACKAGES_URL ? PACKAGES_FILE : downloadPath(url)];
      return sum === undefined ? [] : { path: relative(".", join(folder, path)), url, sum };
    });
  };
  return [...(binaries === undefined ? [] : own(binaries)), ...(bundle === undefined ? [] : bundled(bundle))];
}

import { delimiter } from "node:path";
import { download } from "../../core/supply/download";
import { refuse } from "../../core/config";
import { isOnPath } from "../../core/supply/run";
import { needPackages } from "./needs";
import { conda, registries } from "./registries";
import type { Source } from "../../core/supply/source";
import { wasUsed } from "./stock";
import { upstream, upstreamFailures } from "../../core/supply/upstream";
import { packagePath } from "../../core/package";

/** Once either source has been used it stays, so that a lab does not change with the network. */
export async function chooseSource(): Promise<Source> {
  const sources = [upstream(download), registries] as const;
  const asked = process.env.SLIPWAY_SOURCES?.trim().toLowerCase();
  if (asked) {
    const fix = "Use upstream or registries";
    return sources.find(({ name }) => name === asked) ?? refuse("SLIPWAY_SOURCES", `"${asked}" is not valid`, fix);
  }
  const used = sources.find(({ name }) => wasUsed(name));
  if (used !== undefined) return used;
  await needPackages({ curl: "curl" });
  const failures = await upstreamFailures((url) => download(url, { seconds: 15 }));
  if (failures.length === 0) return sources[0];
  console.error(
    `The lab cannot download ${failures.join(" or ")}, so it takes its programs from conda-forge and the Go registry.\n` +
      "If this machine needs a proxy, stop this, and run it again with HTTPS_PROXY set. sudo drops it unless it is given -E.",
  );
  return registries;
}

export const shellcheckFolder = (): Promise<string> => conda("0.11.0", "shellcheck");

/** A `PATH` on which Pulumi works. The user's own programs come first, and the stand-ins last. */
export async function toolsPath(source: Source, applications = false): Promise<string> {
  const needsPulumi = source.name === "upstream" || !isOnPath("pulumi");
  const folders = [
    process.env.PATH,
    ...(needsPulumi ? [await source.pulumi()] : []),
    ...(applications ? [await source.kubernetesPlugin(), await source.crane(), await source.helm()] : []),
    packagePath("lab/stand-ins/bin"),
  ];
  return folders.join(delimiter);
}

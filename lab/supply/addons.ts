/** Puts an add-on's images and manifests into the mirror: upstream's own, or else what the registries have of it. */
import { copyFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { refuse } from "../../core/config";
import { cached, withScratch } from "../../core/supply/cache";
import { download } from "../../core/supply/download";
import { partsOf } from "../../core/supply/images/names";
import { run } from "../../core/supply/run";
import type { Source } from "../../core/supply/source";
import { ADDON_RELEASES, type AddonRelease } from "./addon-releases";
import { buildWithGo, versionsToBuild } from "./go";
import { publishImage, pullImage } from "./images";
import { needProgram } from "./needs";
import { conda } from "./registries";
import { C_LIBRARY } from "./system";

function programsOf(addon: string, build: NonNullable<AddonRelease["build"]>, version: string): Promise<string> {
  if ("conda" in build) return conda(version, build.conda);
  const pinned = versionsToBuild(build);
  if (pinned.includes(version)) return buildWithGo(build, version);
  return refuse(
    `the add-on ${addon}`,
    `the lab cannot build ${version} from the registries`,
    `Use ${pinned.join(" or ")}`,
  );
}

async function moduleFolder(module: string, version: string): Promise<string> {
  needProgram("go", "to take files from the Go registry");
  const said = await withScratch((cwd) => run(["go", "mod", "download", "-json", `${module}@v${version}`], { cwd }));
  return (JSON.parse(said) as { Dir: string }).Dir;
}

export async function stockAddon(source: Source, root: string, addon: string, version: string): Promise<void> {
  const { images = [], build, files } = ADDON_RELEASES[addon] ?? {};
  for (const { name, program, ...settings } of images) {
    const [path, tag] = [partsOf(name).path, `v${version}`];
    if (source.name === "upstream" || build === undefined)
      await pullImage(root, await source.crane(), `${name}:${tag}`);
    else {
      const built = join(await programsOf(addon, build, version), basename(program));
      await publishImage(root, {
        ...settings,
        name: path,
        tag,
        files: { [program]: built, ...("conda" in build && C_LIBRARY) },
      });
    }
  }
  if (files === undefined) return;
  for (const path of files.paths) {
    const url = `raw.githubusercontent.com/${files.repository}/v${version}/${path}`;
    await cached(join(root, url), async (target) => {
      if (source.name === "upstream") writeFileSync(target, await download(`https://${url}`));
      else copyFileSync(join(await moduleFolder(files.module, version), path), target);
    });
  }
}

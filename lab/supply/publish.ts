import { chmodSync, copyFileSync, linkSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sumOf } from "../../core/supply/bundle/lock";
import { cached, withScratch } from "../../core/supply/cache";
import { run } from "../../core/supply/run";
import type { Archive, Release } from "./releases";
import { ARCHITECTURE } from "../../core/supply/source";
import type { Published } from "./sums-forms";

const placeholder = (name: string): string => `The lab has no ${name}.\n`;

async function pack(
  { folder, programs, others = [], links = {} }: Archive,
  from: string,
  target: string,
): Promise<void> {
  await withScratch(async (cwd) => {
    for (const member of [...programs, ...others]) {
      const file = join(cwd, folder ?? "", member);
      mkdirSync(dirname(file), { recursive: true });
      if (programs.includes(member)) {
        copyFileSync(join(from, member), file);
        chmodSync(file, 0o755);
      } else writeFileSync(file, placeholder(member));
    }
    for (const [link, member] of Object.entries(links))
      linkSync(join(cwd, folder ?? "", member), join(cwd, folder ?? "", link));
    // Most archives keep the user who built them, which is not root.
    const options = ["--use-compress-program=gzip -1", "--owner=builder:1001", "--group=builder:1001"];
    const members = folder === undefined ? [...others, ...programs, ...Object.keys(links)] : [folder];
    await run(["tar", "--create", ...options, "--file", target, ...members], { cwd });
  });
}

/**
 * Lays a release out under `root`, with the programs in the folder `from`.
 * Its files for other systems and architectures are a line of text each, so that its checksum files list them too.
 */
export async function publish(root: string, release: Release, from: string, own: string = ARCHITECTURE): Promise<void> {
  const { architectures, spelling, beside = [], siblings = [], sums } = release;
  const named = (pattern: string, architecture = own): string =>
    pattern.replaceAll("{arch}", spelling?.[architecture] ?? architecture);
  const filled = [release, ...siblings];
  for (const { file, content } of filled) {
    await cached(join(root, named(file)), async (target) => {
      if (typeof content === "string") copyFileSync(join(from, content), target);
      else await pack({ ...content, folder: content.folder && named(content.folder) }, from, target);
    });
  }
  const paths = [
    ...filled.flatMap(({ file }) => architectures.map((each) => named(file, each))),
    ...beside.map((name) => join(dirname(release.file), name)),
  ];
  const files: Published[] = [];
  for (const path of paths.sort()) {
    await cached(join(root, path), async (target) => writeFileSync(target, placeholder(path)));
    files.push({ path, sum: await sumOf(join(root, path)) });
  }
  for (const [path, text] of sums(files)) await cached(join(root, path), async (target) => writeFileSync(target, text));
}

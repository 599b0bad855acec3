/** What the deploying machine runs: Slipway with its packages, Node, Pulumi with its plugins, crane and Helm. */
import {
  copyFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  realpathSync,
  symlinkSync,
} from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { download } from "../../core/supply/download";
import type { Cluster, ExternalCluster } from "../../core/config";
import { run } from "../../core/supply/run";
import { labSupply } from "../load-lab";
import { upstream } from "../../core/supply/upstream";
import { writeProject } from "../init/project";
import type { Shelf } from "./shelf";
import { ROOT, packagePath } from "../../core/package";

const MODULES = `${sep}node_modules${sep}`;

type Manifest = Partial<Record<"dependencies" | "optionalDependencies" | "peerDependencies", object>> & {
  files?: string[];
};
const manifestOf = (folder: string): Manifest =>
  JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;

function folderOf(name: string, from: string): string | undefined {
  const folder = join(from, "node_modules", name);
  if (existsSync(folder)) return realpathSync(folder);
  return dirname(from) === from ? undefined : folderOf(name, dirname(from));
}

function packagesBelow(root: string): Set<string> {
  const found = new Set([root]);
  for (const folder of found) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestOf(folder);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      found.add(folderOf(name, folder) ?? root);
    }
  }
  found.delete(root);
  return found;
}

/** Packs a whole project, as `slipway init` and `npm install` would leave it. */
async function packProject(target: string): Promise<void> {
  const project = join(dirname(target), "project");
  const link = (from: string, to: string): void => {
    // A package inside another comes with that one.
    if (existsSync(join(project, to))) return;
    mkdirSync(dirname(join(project, to)), { recursive: true });
    symlinkSync(from, join(project, to));
  };
  for (const name of ["package.json", ...(manifestOf(ROOT).files ?? [])])
    link(join(ROOT, name), `node_modules/slipway/${name}`);
  for (const folder of [...packagesBelow(ROOT)].sort()) link(folder, folder.slice(folder.indexOf(MODULES)));
  writeProject(project);
  const unused = ["--exclude=.bin", "--exclude=*.map", "--exclude=*.d.ts"];
  await run([
    "tar",
    "--create",
    "--dereference",
    ...unused,
    "--use-compress-program=gzip -1",
    "--file",
    target,
    "--directory",
    project,
    ".",
  ]);
}

export async function addPrograms(shelf: Shelf, cluster: Cluster | ExternalCluster): Promise<void> {
  const source = process.env.SLIPWAY_SOURCES ? await labSupply().chooseSource() : upstream(download);
  const copy = (path: string, from: string): Promise<void> =>
    shelf.put(path, undefined, async (target) => {
      copyFileSync(from, target);
      chmodSync(target, 0o755);
    });
  const hasApplications = (cluster.registry ?? cluster.modules) !== undefined || "externalCluster" in cluster;
  const folders = [
    ...[await source.pulumi(), await source.crane()],
    ...(hasApplications ? [await source.kubernetesPlugin(), await source.helm()] : []),
    ...("machines" in cluster && cluster.machines.provider === "proxmox" ? await source.proxmoxPlugin() : []),
  ];
  const programs = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const isOtherLanguage = (file: string): boolean =>
    /python|dotnet|java|yaml|-(bun|go|pcl|watch)$/.test(basename(file));
  for (const file of programs.filter((each) => !isOtherLanguage(each))) await copy(`bin/${basename(file)}`, file);
  await copy("bin/node", process.execPath);
  await copy("run", packagePath("cli/bundle/run.sh"));
  if (source.name === "registries") {
    console.error(
      "warning: the registries lack Pulumi's plugins, so this bundle has the lab's stand-ins and is for a lab only.",
    );
    await shelf.put("for-a-lab", "", (target) => writeFile(target, ""));
  }
  await shelf.put("slipway.tar.gz", undefined, packProject);
}

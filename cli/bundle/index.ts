import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Bundle } from "../../core/supply/bundle";
import { artifactsFor, helperImages, imagesFor, packagesFor } from "../../core/supply/bundle/contents";
import type { Lock } from "../../core/supply/bundle/lock";
import { chosenModules } from "../../components/applications/modules/catalog";
import { prepareModules, readModules } from "../../components/applications/modules/prepare";
import { chartPath, pullChart, type Surroundings } from "../../components/applications/modules/render";
import { stackProblems } from "../../stacks/checks";
import { checkStackFile, refuse, refuseIfAny, type Cluster, type ExternalCluster } from "../../core/config";
import { versionsOf } from "../../core/config/versions";
import { ARCHITECTURE } from "../../core/supply/source";
import { addArtifact, addImage, addPackages } from "./fetch";
import { addPrograms } from "./program";
import { Shelf } from "./shelf";

type Stack = Cluster | ExternalCluster;

function readStack(file: string): Stack {
  const cluster = checkStackFile(file);
  if ("openshift" in cluster)
    refuse("slipway:openshift", "it takes no bundle", "Use downloads.mirror and openshift.mirrors");
  refuseIfAny(stackProblems(cluster));
  return cluster;
}

/** An internal registry's real address depends on the site, and makes no difference to what is gathered. */
const surroundingsOf = (cluster: Stack): Surroundings => ({
  registry: cluster.registry && (cluster.registry.type === "external" ? cluster.registry.host : "registry.invalid"),
  kubernetesVersion: "kubernetes" in cluster ? cluster.kubernetes.version : undefined,
});

function ownSystem(): string {
  const release = readFileSync("/etc/os-release", "utf8");
  return ["ID", "VERSION_ID"].map((key) => new RegExp(`^${key}="?([^"\\n]*)`, "m").exec(release)?.[1]).join(" ");
}

async function gather(cluster: Stack, folder: string): Promise<Lock> {
  if (process.platform !== "linux")
    refuse("slipway bundle", "it takes Node and OS packages from this machine", "Run it on a Linux like the hosts'");
  const { modules, downloads } = cluster;
  const charts = modules ? chosenModules(modules).flatMap(({ chart }) => (typeof chart === "object" ? chart : [])) : [];
  const shelf = new Shelf(folder, { architecture: ARCHITECTURE, system: ownSystem() });
  await addPrograms(shelf, cluster);
  for (const chart of charts)
    await shelf.put(chartPath(chart), chart.repository, (target) => pullChart(chart, target, dirname(target), folder));
  const images = modules
    ? [...(await readModules(modules, { ...surroundingsOf(cluster), bundle: folder })).foreign]
    : [];
  if ("kubernetes" in cluster) {
    const plan = { cluster, versions: versionsOf(cluster) };
    for (const host of cluster.hosts) {
      for (const artifact of artifactsFor(plan, host, ARCHITECTURE)) await addArtifact(shelf, artifact, downloads);
    }
    images.push(...cluster.hosts.flatMap((host) => imagesFor(plan, host, folder)));
    await addPackages(shelf, packagesFor(cluster), downloads);
  } else images.push(...helperImages(cluster));
  for (const name of images) await addImage(shelf, name, "containerd" in cluster ? cluster.containerd.registries : {});
  return shelf.close();
}

async function verify(cluster: Stack | undefined, folder: string): Promise<Lock> {
  const opened = await Bundle.open(folder);
  if (cluster && "kubernetes" in cluster) {
    const chosen = opened.withOwnAddons(opened.withOwnCrictl(opened.withOwnVersions(cluster)));
    opened.supply({ cluster: chosen, versions: versionsOf(chosen) });
  }
  if (cluster?.modules) await prepareModules(cluster.modules, surroundingsOf(cluster), opened);
  return opened.lock;
}

export async function bundle(file: string | undefined, options: { out?: string; verify?: boolean }): Promise<void> {
  const cluster = file === undefined ? undefined : readStack(file);
  const folder = resolve(
    options.out ?? cluster?.downloads.bundle ?? refuse("--out", "it is missing", "Name the bundle's folder"),
  );
  const { files, system, architecture } = options.verify
    ? await verify(cluster, folder)
    : await gather(
        cluster ?? refuse("slipway bundle", "it has no stack file", "Name one, as in Pulumi.prod.yaml"),
        folder,
      );
  const megabytes = Math.round(Object.values(files).reduce((sum, { size }) => sum + size, 0) / 1e6);
  console.log(
    `${folder} is whole: ${Object.keys(files).length} files and ${megabytes} MB, for ${system} on ${architecture}.`,
  );
}

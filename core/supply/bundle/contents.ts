/** What a stack needs in its bundle, and where in it each thing lies. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isNode, type Cluster, type ExternalCluster, type Host } from "../../config";
import { addonsOf, type VersionedAddon } from "../../config/addons";
import { BUSYBOX_IMAGE } from "../../config/applications";
import { memoize } from "../../memoize";
import type { Plan } from "../../plan";
import { downloads, needs } from "../host-needs";
import { fullImageName } from "../images/names";
import { CONTROL_PLANE_PROGRAMS, manifestsOf, pauseImage, type Artifact } from "../artifacts";

export type Versioned = Pick<Plan, "cluster" | "versions">;

export const PACKAGES_FILE = "packages.tar";
export const downloadPath = (url: string): string => url.replace("https://", "downloads/");
export const imagePath = (name: string): string => `images/${name.replace(/[:@]/g, "/")}.tar`;

/** With each one's `url` and `sums` for that architecture. The user's own builds are not among them. */
export function artifactsFor(plan: Versioned, host: Host, architecture: string): Artifact[] {
  const manifests = host.roles.includes("control-plane") ? addonsOf(plan).flatMap(manifestsOf) : [];
  const own = (pattern: string): string => pattern.replaceAll("{arch}", architecture);
  return [...downloads(plan, host), ...manifests]
    .filter(({ url }) => url.startsWith("https://"))
    .map((artifact) => ({ ...artifact, url: own(artifact.url), sums: artifact.sums && own(artifact.sums) }));
}

/** Each as "PROOF DEB RPM". */
export function packagesFor(cluster: Cluster): string[] {
  const own = ({ settings: { packages, ntpServers } }: Host): string[] => [
    ...packages.map(({ apt = "-", dnf = "-" }) => `- ${apt} ${dnf}`),
    ...(ntpServers.length > 0 ? ["- chrony chrony"] : []),
  ];
  return [...new Set(cluster.hosts.flatMap((host) => [...needs(cluster, host), ...own(host)]))].sort();
}

/** Those that the registry and the probes run, and so cannot come from the registry. */
export function helperImages({ registry, modules }: Cluster | ExternalCluster): string[] {
  return [modules?.probeImage ?? BUSYBOX_IMAGE, ...(registry?.type === "internal" ? [registry.image] : [])].map(
    fullImageName,
  );
}

/** The names and the registry of those in upstream's files change between releases, so they are read from the bundle's copy. */
function addonImages(chosen: VersionedAddon, bundle: string | undefined): string[] {
  const files = bundle === undefined ? [] : manifestsOf(chosen).map(({ url }) => join(bundle, downloadPath(url)));
  const texts = files.filter(existsSync).map((file) => readFileSync(file, "utf8"));
  const lines = texts.flatMap((text) => [...text.matchAll(/^[ -]+image: ["']?([^\s"']+)["']? *$/gm)]);
  return [...(chosen.addon.images?.(chosen.version) ?? []), ...lines.map(([, name = ""]) => fullImageName(name))];
}

const imagesOfAddons = memoize((plan: Versioned) =>
  memoize((bundle: string | undefined) => addonsOf(plan).flatMap((chosen) => addonImages(chosen, bundle))),
);

export function imagesFor(plan: Versioned, host: Host, bundle = plan.cluster.downloads.bundle): string[] {
  if (!isNode(host)) return [];
  const { cluster, versions } = plan;
  const hasStaticPods = cluster.kubernetes.method === "kubeadm" && host.roles.includes("control-plane");
  const programs = hasStaticPods ? CONTROL_PLANE_PROGRAMS : [];
  return [
    ...new Set([pauseImage(versions), ...imagesOfAddons(plan)(bundle), BUSYBOX_IMAGE, ...helperImages(cluster)]),
    ...programs.map((program) => `registry.k8s.io/${program}:v${versions.kubernetes}`),
  ];
}

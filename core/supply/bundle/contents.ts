/** What a stack needs in its bundle, and where in it each thing lies. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isNode, type Cluster, type ExternalCluster, type Host } from "../../config";
import { BUSYBOX_IMAGE } from "../../config/applications";
import type { Plan } from "../../plan";
import { downloads, needs } from "../host-needs";
import { fullImageName } from "../images/names";
import { CONTROL_PLANE_PROGRAMS, artifactsOf, systemImages, type Artifact } from "../artifacts";

export type Versioned = Pick<Plan, "cluster" | "versions">;

export const PACKAGES_FILE = "packages.tar";
export const downloadPath = (url: string): string => url.replace("https://", "downloads/");
export const imagePath = (name: string): string => `images/${name.replace(/[:@]/g, "/")}.tar`;

/** With each one's `url` and `sums` for that architecture. The user's own builds are not among them. */
export function artifactsFor(plan: Versioned, host: Host, architecture: string): Artifact[] {
  const hasCalico = plan.cluster.kubernetes.cni === "calico" && host.roles.includes("control-plane");
  const own = (pattern: string): string => pattern.replaceAll("{arch}", architecture);
  return [...downloads(plan, host), ...(hasCalico ? [artifactsOf(plan.versions).calico] : [])]
    .filter(({ url }) => url.startsWith("https://"))
    .map((artifact) => ({ ...artifact, url: own(artifact.url), sums: artifact.sums && own(artifact.sums) }));
}

/** Each as "PROOF DEB RPM". */
export function packagesFor(cluster: Cluster): string[] {
  return [...new Set(cluster.hosts.flatMap((host) => needs(cluster, host)))].sort();
}

/** Those that the registry and the probes run, and so cannot come from the registry. */
export function helperImages({ registry, modules }: Cluster | ExternalCluster): string[] {
  return [modules?.probeImage ?? BUSYBOX_IMAGE, ...(registry?.type === "internal" ? [registry.image] : [])].map(
    fullImageName,
  );
}

/** Their names and their registry change between Calico's releases, so they are read from the bundle's manifest. */
function calicoImages({ versions }: Pick<Plan, "versions">, bundle: string): string[] {
  const manifest = join(bundle, downloadPath(artifactsOf(versions).calico.url));
  const text = existsSync(manifest) ? readFileSync(manifest, "utf8") : "";
  const lines = [...text.matchAll(/^[ -]+image: ["']?([^\s"']+)["']? *$/gm)];
  return [...new Set(lines.map(([, name = ""]) => fullImageName(name)))];
}

export function imagesFor({ cluster, versions }: Versioned, host: Host, bundle = cluster.downloads.bundle): string[] {
  if (!isNode(host)) return [];
  const { method, cni } = cluster.kubernetes;
  const { pause, coredns } = systemImages(versions);
  const hasStaticPods = method === "kubeadm" && host.roles.includes("control-plane");
  const programs = hasStaticPods ? CONTROL_PLANE_PROGRAMS : [];
  return [
    ...new Set([pause, coredns, BUSYBOX_IMAGE, ...helperImages(cluster)]),
    ...programs.map((program) => `registry.k8s.io/${program}:v${versions.kubernetes}`),
    ...(cni === "calico" && bundle !== undefined ? calicoImages({ versions }, bundle) : []),
  ];
}

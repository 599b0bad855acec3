import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { keyProblem, withRole, type AnyCluster, type Cluster, type Downloads, type Problem } from "../core/config";
import { addonsOf } from "../core/config/addons";
import { versionsOf, type Versions } from "../core/config/versions";
import { openshiftArtifacts } from "../components/openshift/bastion/tools";
import {
  artifactsOf,
  crictlOf,
  kubernetesArtifact,
  kubernetesPrograms,
  manifestsOf,
  pinsOf,
  urlsOf,
  type Artifact,
} from "../core/supply/artifacts";

/** A pin that matches nothing would leave its owner thinking that a file is pinned. */
function idlePins({ checksums }: Downloads, artifacts: readonly Artifact[]): Problem[] {
  const urls = artifacts.flatMap(urlsOf);
  const names = [...new Set(urls.map((url) => basename(url)))];
  return Object.keys(checksums)
    .filter((key) => !urls.includes(key) && !names.includes(key))
    .map((key) => ({
      where: `slipway:downloads.checksums.${key}`,
      what: "this stack downloads no such file",
      fix: `Use a URL, or one of ${names.join(", ")}`,
    }));
}

function downloadProblems(cluster: Cluster, versions: Versions): Problem[] {
  const { binaries } = cluster.downloads;
  const programs = [...new Set(cluster.hosts.flatMap((host) => kubernetesPrograms(cluster, host)))];
  const { flannel, etcd, ...always } = artifactsOf(versions);
  const { cni } = cluster.kubernetes;
  const addons = addonsOf({ cluster, versions });
  const problems = idlePins(cluster.downloads, [
    ...programs.map((program) => kubernetesArtifact(versions.kubernetes, program)),
    ...Object.values(always),
    ...crictlOf(versions),
    ...(withRole(cluster, "etcd").length > 0 ? [etcd] : []),
    ...(cni === "flannel" ? [flannel] : []),
    ...addons.flatMap(manifestsOf),
  ]);
  for (const { addon, version } of addons) {
    const unpinned = manifestsOf({ addon, version }).filter((manifest) => pinsOf(cluster, manifest).length === 0);
    const what = `${addon.title} publishes no checksum for the manifest of ${version}`;
    const fix = (url: string): string =>
      `Set slipway:downloads.checksums for ${basename(url)} to the SHA-256 of ${url}`;
    problems.push(...unpinned.map(({ url }) => keyProblem(`${addon.key}.version`, what, fix(url))));
  }
  const missing = programs.filter(
    (name) => binaries && !statSync(join(binaries, name), { throwIfNoEntry: false })?.isFile(),
  );
  if (missing.length > 0) {
    problems.push({
      where: "slipway:downloads.binaries",
      what: `${binaries} lacks ${missing.join(", ")}`,
      fix: "Put every Kubernetes program that the stack runs there",
    });
  }
  return problems;
}

/** What the stack file's rules cannot see, since it takes the table of downloads or the files beside it. */
export function stackProblems(cluster: AnyCluster, recorded?: Versions): Problem[] {
  if ("openshift" in cluster) return idlePins(cluster.downloads, openshiftArtifacts(cluster));
  return "kubernetes" in cluster ? downloadProblems(cluster, versionsOf(cluster, recorded)) : [];
}

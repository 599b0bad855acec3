import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isNode, type Cluster, type Host, type Site, type Text } from "../config";
import type { VersionedAddon } from "../config/addons";
import type { Versions } from "../config/versions";
import type { Payload } from "../steps/spec";

export const ARCHITECTURES = ["amd64", "arm64"] as const;

/** `{arch}` stands for the host's architecture. */
export interface Artifact {
  readonly url: string;
  /** Where upstream publishes its checksum, if anywhere. */
  readonly sums?: string;
  /** A checksum that Slipway knows itself. */
  readonly sha256?: string;
  /** Where each member of the archive goes. A file that is no archive has the one member `-`. */
  readonly programs: Text;
}

const BIN = "/usr/local/bin";
export const CNI_PLUGINS = ["bridge", "host-local", "loopback", "portmap"];

const release = (repository: string, version: string): string =>
  `https://github.com/${repository}/releases/download/v${version}`;

const members = (folder: string, names: readonly string[], target = BIN): Text =>
  Object.fromEntries(names.map((name) => [`${folder}/${name}`, `${target}/${name}`]));

export function kubernetesArtifact(version: string, program: string): Artifact {
  const url = `https://dl.k8s.io/release/v${version}/bin/linux/{arch}/${program}`;
  return { url, sums: `${url}.sha256`, programs: { "-": `${BIN}/${program}` } };
}

export function artifactsOf(
  versions: Versions,
): Record<"etcd" | "containerd" | "runc" | "cniPlugins" | "flannel", Artifact> {
  const etcd = `etcd-v${versions.etcd}-linux-{arch}`;
  // The dynamic build needs a newer C library than RHEL 9 has.
  const containerd = `${release("containerd/containerd", versions.containerd)}/containerd-static-${versions.containerd}-linux-{arch}.tar.gz`;
  const runc = release("opencontainers/runc", versions.runc);
  const plugins = `${release("containernetworking/plugins", versions.cniPlugins)}/cni-plugins-linux-{arch}-v${versions.cniPlugins}.tgz`;
  return {
    etcd: {
      url: `${release("etcd-io/etcd", versions.etcd)}/${etcd}.tar.gz`,
      sums: `${release("etcd-io/etcd", versions.etcd)}/SHA256SUMS`,
      programs: members(etcd, ["etcd", "etcdctl", "etcdutl"]),
    },
    containerd: {
      url: containerd,
      sums: `${containerd}.sha256sum`,
      programs: members("bin", ["containerd", "containerd-shim-runc-v2", "ctr"]),
    },
    runc: { url: `${runc}/runc.{arch}`, sums: `${runc}/runc.sha256sum`, programs: { "-": `${BIN}/runc` } },
    cniPlugins: { url: plugins, sums: `${plugins}.sha256`, programs: members(".", CNI_PLUGINS, "/opt/cni/bin") },
    flannel: {
      url: `${release("flannel-io/flannel", versions.flannel)}/flanneld-{arch}`,
      sums: `https://api.github.com/repos/flannel-io/flannel/releases/tags/v${versions.flannel}`,
      programs: { "-": `${BIN}/flanneld` },
    },
  };
}

export function crictlOf({ crictl: version }: Pick<Versions, "crictl">): Artifact[] {
  if (version === undefined || version === "none") return [];
  const url = `${release("kubernetes-sigs/cri-tools", version)}/crictl-v${version}-linux-{arch}.tar.gz`;
  return [{ url, sums: `${url}.sha256`, programs: { crictl: `${BIN}/crictl` } }];
}

export const manifestsOf = ({ addon, version }: VersionedAddon): Artifact[] =>
  (addon.manifests?.(version) ?? []).map((manifest) => ({ ...manifest, programs: {} }));

export const pauseImage = ({ pause }: Versions): string => `registry.k8s.io/pause:${pause}`;

export const CONTROL_PLANE_PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const;

export function controlPlanePrograms({ kubernetes }: Cluster): string[] {
  return ["kubectl", ...(kubernetes.method === "binary" ? CONTROL_PLANE_PROGRAMS : ["kubeadm"])];
}

export function kubernetesPrograms(cluster: Cluster, host: Host): string[] {
  return [
    ...(host.roles.includes("control-plane") ? controlPlanePrograms(cluster) : []),
    ...(isNode(host) ? ["kubelet"] : []),
    ...(isNode(host) && cluster.kubernetes.kubeProxy.mode !== "none" ? ["kube-proxy"] : []),
  ];
}

const ownSums = new Map<string, string>();

/** A Kubernetes program: the user's own build, which is pushed into the host's cache, or else upstream's. */
export function programArtifact({ downloads, kubernetes }: Cluster, program: string): Artifact {
  const upstream = kubernetesArtifact(kubernetes.version, program);
  if (downloads.binaries === undefined) return upstream;
  const path = join(downloads.binaries, program);
  const sha256 = ownSums.get(path) ?? createHash("sha256").update(readFileSync(path)).digest("hex");
  ownSums.set(path, sha256);
  return { url: `own/${program}`, sha256, programs: upstream.programs };
}

export function urlsOf({ url }: Artifact): string[] {
  return [...new Set(ARCHITECTURES.map((architecture) => url.replaceAll("{arch}", architecture)))];
}

export function pinsOf({ downloads: { checksums } }: Site, artifact: Artifact): string[] {
  return urlsOf(artifact).flatMap((url) => {
    const sum = checksums[url] ?? checksums[basename(url)] ?? artifact.sha256;
    return sum === undefined ? [] : `${url} ${sum}`;
  });
}

export function downloadSettings(cluster: Site, artifacts: readonly Artifact[]): Payload["settings"] {
  const line = ({ url, sums = "-", programs }: Artifact): string =>
    [url, sums, ...Object.entries(programs).map((pair) => pair.join("="))].join(" ");
  return {
    mirror: cluster.downloads.mirror,
    download: artifacts.map(line),
    pin: artifacts.flatMap((artifact) => pinsOf(cluster, artifact)),
  };
}

export function noProxy({ kubernetes, downloads }: Cluster): string {
  const own = [
    "localhost",
    "127.0.0.1",
    kubernetes.podSubnet,
    kubernetes.serviceSubnet,
    ".svc",
    `.${kubernetes.dns.domain}`,
  ];
  return [...own, ...downloads.noProxy].join(",");
}

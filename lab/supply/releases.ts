/**
 * What each project publishes, as its own release script makes it.
 * Nothing here may come from Slipway's table of downloads, or a mistake in that table would be mirrored and pass.
 */
import { lt } from "semver";
import { bareSums, clearSignedList, gitHubRelease, listOfSums, sumBesideEach, type SumsForm } from "./sums-forms";

/** `{arch}` stands for an architecture, in any name. */
export interface Release {
  /** The URL of the file that the lab has programs for, less `https://`. */
  readonly file: string;
  readonly architectures: readonly string[];
  /** Its own names for amd64 or arm64, where it does not use Go's. */
  readonly spelling?: Readonly<Record<string, string>>;
  /** The names of other files in the same folder. */
  readonly beside?: readonly string[];
  /** The program that the file is, or else what the archive holds. */
  readonly content: string | Archive;
  /** Other files with programs, which the same checksum file lists. */
  readonly siblings?: readonly Pick<Release, "file" | "content">[];
  readonly sums: SumsForm;
}

export interface Archive {
  /** The folder that `tar` is given. With none it is given each member. */
  readonly folder?: string;
  readonly programs: readonly string[];
  /** Members that Slipway has no use for. The lab puts a line of text in each. */
  readonly others?: readonly string[];
  /** For each hard link, the member that it names. */
  readonly links?: Readonly<Record<string, string>>;
}

export const words = (text: string): string[] => text.split(" ");
export const gitHub = (repository: string, tag: string): string => `github.com/${repository}/releases/download/${tag}`;

/** kubernetes/release, `WriteChecksums` in pkg/release/release.go. */
export const kubernetesRelease = (version: string, program: string): Release => ({
  file: `dl.k8s.io/release/v${version}/bin/linux/{arch}/${program}`,
  architectures: words("amd64 arm64 ppc64le s390x"),
  content: program,
  sums: bareSums(".sha256"),
});

export const RELEASES = {
  /** scripts/build-binary.sh and scripts/release.sh. */
  etcd: (version: string): Release => ({
    file: `${gitHub("etcd-io/etcd", `v${version}`)}/etcd-v${version}-linux-{arch}.tar.gz`,
    architectures: words("amd64 arm64 ppc64le s390x"),
    beside: words("darwin-amd64 darwin-arm64 windows-amd64").map((system) => `etcd-v${version}-${system}.zip`),
    content: {
      folder: `etcd-v${version}-linux-{arch}`,
      programs: words("etcd etcdctl etcdutl"),
      others: words("README.md README-etcdctl.md READMEv2-etcdctl.md README-etcdutl.md Documentation/README.md"),
    },
    sums: listOfSums("SHA256SUMS"),
  }),

  /** The Makefile's `static-release`. */
  containerd: (version: string): Release => ({
    file: `${gitHub("containerd/containerd", `v${version}`)}/containerd-static-${version}-linux-{arch}.tar.gz`,
    architectures: words("amd64 arm64 ppc64le riscv64 s390x"),
    content: {
      folder: "bin",
      programs: words("containerd containerd-shim-runc-v2 ctr"),
      others: ["containerd-stress"],
    },
    sums: sumBesideEach(".sha256sum"),
  }),

  /** script/release_build.sh and script/release_sign.sh. */
  runc: (version: string): Release => ({
    file: `${gitHub("opencontainers/runc", `v${version}`)}/runc.{arch}`,
    architectures: words("amd64 386 arm64 armel armhf ppc64le riscv64 s390x"),
    beside: ["runc.tar.xz"],
    content: "runc",
    sums: clearSignedList("runc.sha256sum"),
  }),

  /** .github/workflows/release.yaml. */
  cniPlugins: (version: string): Release => ({
    file: `${gitHub("containernetworking/plugins", `v${version}`)}/cni-plugins-linux-{arch}-v${version}.tgz`,
    architectures: words("amd64 arm arm64 mips64le ppc64le riscv64 s390x"),
    content: {
      folder: ".",
      programs: words("bridge host-local loopback portmap"),
      others: [
        ...words("bandwidth dhcp dummy firewall host-device ipvlan macvlan ptp sbr static tap tuning vlan vrf"),
        ...words("LICENSE README.md"),
      ],
    },
    sums: sumBesideEach(".sha256"),
  }),

  /** hack/release.sh. */
  crictl: (version: string): Release => ({
    file: `${gitHub("kubernetes-sigs/cri-tools", `v${version}`)}/crictl-v${version}-linux-{arch}.tar.gz`,
    architectures: words("amd64 386 arm arm64 mips64le ppc64le riscv64 s390x"),
    content: { programs: ["crictl"] },
    sums: bareSums(".sha256"),
  }),

  /** The Makefile's `release`. It makes no checksums, and GitHub has digests only for uploads since June 2025. */
  flannel: (version: string): Release => ({
    file: `${gitHub("flannel-io/flannel", `v${version}`)}/flanneld-{arch}`,
    architectures: words("amd64 arm arm64 ppc64le riscv64 s390x"),
    beside: [
      ...["amd64", "arm64"].flatMap((name) => [
        `flannel-v${version}-linux-${name}.tar.gz`,
        `flanneld-v${version}-${name}.docker`,
      ]),
      ...words("flannel.tgz flanneld.exe kube-flannel.yml"),
    ],
    content: "flanneld",
    sums: gitHubRelease("flannel-io/flannel", `v${version}`, !lt(version, "0.27.1")),
  }),
};

/** What is published for the deploying machine and the bastion. As in the lab's table, nothing comes from Slipway's own. */
import { gitHub, words } from "../../lab/supply/releases";
import { listOfSums, sumBesideEach } from "../../lab/supply/sums-forms";

const architectures = ["amd64", "arm64"];

/** .goreleaser.yml and .github/workflows/sign.yml. */
export const pulumiRelease = (version) => ({
  file: `${gitHub("pulumi/pulumi", `v${version}`)}/pulumi-v${version}-linux-{arch}.tar.gz`,
  architectures,
  spelling: { amd64: "x64" },
  beside: [`pulumi-v${version}-darwin-x64.tar.gz`, `pulumi-v${version}-windows-x64.zip`],
  content: {
    folder: "pulumi",
    programs: words("pulumi pulumi-language-nodejs pulumi-resource-pulumi-nodejs"),
    others: words("bun go pcl python python-exec").map((name) => `pulumi-language-${name}`),
  },
  sums: listOfSums(`pulumi-${version}-checksums.txt`),
});

/** .goreleaser.yml. The `tls` plugin has scripts/crossbuild.mk instead, which packs `.`, and its sums are SHA-1. */
export const pluginRelease = (owner, name, version) => ({
  file: `${gitHub(`${owner}/pulumi-${name}`, `v${version}`)}/pulumi-resource-${name}-v${version}-linux-{arch}.tar.gz`,
  architectures,
  content: {
    folder: name === "tls" ? "." : undefined,
    programs: [`pulumi-resource-${name}`],
    others: words("LICENSE README.md"),
  },
  sums: name === "tls" ? () => [] : listOfSums(`pulumi-${name}_${version}_checksums.txt`),
});

/** The Makefile's `dist` and `checksum`. */
export const helmRelease = (version) => ({
  file: `get.helm.sh/helm-v${version}-linux-{arch}.tar.gz`,
  architectures,
  content: { folder: "linux-{arch}", programs: ["helm"], others: words("LICENSE README.md") },
  sums: sumBesideEach(".sha256sum"),
});

/** .goreleaser.yml. */
export const craneRelease = (version) => ({
  file: `${gitHub("google/go-containerregistry", `v${version}`)}/go-containerregistry_Linux_{arch}.tar.gz`,
  architectures,
  spelling: { amd64: "x86_64" },
  beside: ["go-containerregistry_Darwin_arm64.tar.gz", "go-containerregistry_Darwin_x86_64.tar.gz"],
  content: { programs: ["crane"], others: words("LICENSE README.md gcrane krane") },
  sums: listOfSums("checksums.txt"),
});

/** Makefile.release. */
export const corednsRelease = (version) => ({
  file: `${gitHub("coredns/coredns", `v${version}`)}/coredns_${version}_linux_{arch}.tgz`,
  architectures,
  content: { programs: ["coredns"] },
  sums: sumBesideEach(".sha256"),
});

/** What `oc adm release extract --tools` writes, in pkg/cli/admin/release/extract_tools.go. */
export function openshiftRelease({ distribution, version }, okdRepository = "okd") {
  const folder =
    distribution === "okd"
      ? gitHub(`okd-project/${okdRepository}`, version)
      : `mirror.openshift.com/pub/openshift-v4/x86_64/clients/ocp/${version}`;
  const others = words("client-linux-amd64-rhel8 client-linux-arm64 client-mac install-linux-arm64 install-mac");
  return {
    file: `${folder}/openshift-client-linux-${version}.tar.gz`,
    architectures: ["amd64"],
    beside: [...others.map((name) => `openshift-${name}-${version}.tar.gz`), "release.txt"],
    content: { programs: ["oc"], others: ["README.md"], links: { kubectl: "oc" } },
    siblings: [
      {
        file: `${folder}/openshift-install-linux-${version}.tar.gz`,
        content: { programs: ["openshift-install"], others: ["README.md"] },
      },
    ],
    sums: listOfSums("sha256sum.txt"),
  };
}

/** From 4.16 one of the files beside the usual `oc` is a build for RHEL 8. Packing it takes time, so it is asked for. */
export function withRhel8Client(release) {
  const file = release.file.replace("client-linux-", "client-linux-amd64-rhel8-");
  const beside = release.beside.filter((name) => !file.endsWith(name));
  return { ...release, beside, siblings: [...release.siblings, { file, content: release.content }] };
}

import type { OpenShiftCluster } from "../../../core/config";
import { bastionOf } from "../../../core/config/openshift";
import { bastionListeners } from "../../../core/config/ports";
import { downloadSettings, type Artifact } from "../../../core/supply/artifacts";
import type { StepSpec } from "../../../core/steps/spec";

export const IPXE = {
  "undionly.kpxe": "/usr/lib/ipxe/undionly.kpxe|/usr/share/ipxe/undionly.kpxe",
  "ipxe.efi": "/usr/lib/ipxe/snponly.efi|/usr/share/ipxe/ipxe-snponly-x86_64.efi|/usr/share/ipxe/ipxe-x86_64.efi",
};

const ALWAYS = [
  ...["curl curl curl", "/etc/ssl/certs ca-certificates ca-certificates", "tar tar tar", "cmp diffutils diffutils"],
  ...["ip iproute2 iproute", "jq jq jq", "dig bind9-dnsutils bind-utils", "haproxy haproxy haproxy"],
  ...["dnsmasq dnsmasq-base dnsmasq", "apache2|httpd apache2-bin httpd"],
];
const FOR_BOOT = {
  network: [`${IPXE["undionly.kpxe"]} ipxe ipxe-bootimgs-x86`],
  iso: [
    ...[
      "grub-mkrescue|grub2-mkrescue grub-common grub2-tools-extra",
      "xorriso xorriso xorriso",
      "mformat mtools mtools",
    ],
    "/usr/lib/grub/i386-pc grub-pc-bin grub2-pc-modules",
    "/usr/lib/grub/x86_64-efi grub-efi-amd64-bin grub2-efi-x64-modules",
  ],
};

/** OKD published these releases only in the repository `okd-scos`, and then went back to `okd`. */
const IN_OKD_SCOS = /okd-scos-\d{4}-|^4\.17\.0-okd-scos\.[1-9]|^4\.18\.0-okd-scos\.[0-8]$/;

export function openshiftArtifacts({ openshift: { distribution, version } }: OpenShiftCluster): Artifact[] {
  const folder =
    distribution === "okd"
      ? `https://github.com/okd-project/${IN_OKD_SCOS.test(version) ? "okd-scos" : "okd"}/releases/download/${version}`
      : `https://mirror.openshift.com/pub/openshift-v4/x86_64/clients/ocp/${version}`;
  return Object.entries({ install: "openshift-install", client: "oc" }).map(([archive, program]) => ({
    url: `${folder}/openshift-${archive}-linux-${version}.tar.gz`,
    sums: `${folder}/sha256sum.txt`,
    programs: { [program]: `/usr/local/bin/${program}` },
  }));
}

export function toolsStep(cluster: OpenShiftCluster): StepSpec {
  return {
    name: "tools",
    settings: {
      address: bastionOf(cluster).address,
      packages: cluster.downloads.packages,
      "packages-key": cluster.downloads.packagesKey,
      need: [...ALWAYS, ...FOR_BOOT[cluster.openshift.boot]],
      port: bastionListeners(cluster).map(({ port, protocol }) => `${port}/${protocol}`),
      ...downloadSettings(cluster, openshiftArtifacts(cluster)),
    },
  };
}

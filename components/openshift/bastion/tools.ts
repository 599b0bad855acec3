import type { OpenShiftCluster } from "../../../core/config";
import { bastionOf, releaseMinor } from "../../../core/config/openshift";
import { bastionListeners } from "../../../core/config/ports";
import { downloadSettings, type Artifact } from "../../../core/supply/artifacts";
import type { StepSpec } from "../../../core/steps/spec";
import { vmStepSettings } from "../../machines/proxmox/vm-settings";

export const IPXE = {
  "undionly.kpxe": "/usr/lib/ipxe/undionly.kpxe|/usr/share/ipxe/undionly.kpxe",
  "ipxe.efi": "/usr/lib/ipxe/snponly.efi|/usr/share/ipxe/ipxe-snponly-x86_64.efi|/usr/share/ipxe/ipxe-x86_64.efi",
};

const ALWAYS = [
  ...["curl curl curl", "/etc/ssl/certs ca-certificates ca-certificates", "tar tar tar", "cmp diffutils diffutils"],
  ...["ip iproute2 iproute", "jq jq jq", "dig bind9-dnsutils bind-utils"],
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

/** From 4.16 the usual `oc` needs the C library of RHEL 9, and another is published for RHEL 8. */
export function toolArtifacts(
  { openshift: { distribution, version } }: OpenShiftCluster,
  system?: "rhel8",
): Artifact[] {
  const folder =
    distribution === "okd"
      ? `https://github.com/okd-project/${IN_OKD_SCOS.test(version) ? "okd-scos" : "okd"}/releases/download/${version}`
      : `https://mirror.openshift.com/pub/openshift-v4/x86_64/clients/ocp/${version}`;
  const client = system && releaseMinor(version) >= 16 ? `client-linux-amd64-${system}` : "client-linux";
  return Object.entries({ "install-linux": "openshift-install", [client]: "oc" }).map(([archive, program]) => ({
    url: `${folder}/openshift-${archive}-${version}.tar.gz`,
    sums: `${folder}/sha256sum.txt`,
    programs: { [program]: `/usr/local/bin/${program}` },
  }));
}

export const openshiftArtifacts = (cluster: OpenShiftCluster): Artifact[] => [
  ...toolArtifacts(cluster),
  ...toolArtifacts(cluster, "rhel8"),
];

export function toolsStep(cluster: OpenShiftCluster): StepSpec {
  const { boot, balancer } = cluster.openshift;
  return {
    name: "tools",
    settings: {
      address: bastionOf(cluster).address,
      packages: cluster.downloads.packages,
      "packages-key": cluster.downloads.packagesKey,
      need: [...ALWAYS, ...(balancer ? [] : ["haproxy haproxy haproxy"]), ...FOR_BOOT[boot]],
      port: bastionListeners(cluster).map(({ port, protocol }) => `${port}/${protocol}`),
      ...vmStepSettings(cluster, bastionOf(cluster)),
      ...downloadSettings(cluster, openshiftArtifacts(cluster)),
      download: downloadSettings(cluster, toolArtifacts(cluster))?.download,
      "download-rhel8": downloadSettings(cluster, toolArtifacts(cluster, "rhel8"))?.download,
    },
  };
}

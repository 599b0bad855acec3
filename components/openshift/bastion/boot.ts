/** What a machine is told as it boots CoreOS's installer. */
import type { Host, OpenShiftCluster } from "../../../core/config";
import { netmask } from "../../../core/config/addresses";
import { bastionOf, fullName, releaseMinor } from "../../../core/config/openshift";
import { WEB_PORT } from "../../../core/config/ports";

export const webUrl = (cluster: OpenShiftCluster): string => `http://${bastionOf(cluster).address}:${WEB_PORT}`;

export function nameServersOf(cluster: OpenShiftCluster): readonly string[] {
  return cluster.openshift.bastion.dns ? [bastionOf(cluster).address] : cluster.network.dns;
}

export const hyphenated = ({ macAddress = "" }: Host): string => macAddress.toLowerCase().replaceAll(":", "-");

function networkArguments(cluster: OpenShiftCluster, host: Host): string[] {
  const { boot, bastion } = cluster.openshift;
  const { subnet = "", gateway } = cluster.network;
  if (boot === "network" && bastion.dhcp) return host.interface ? [`ip=${host.interface}:dhcp`] : [];
  // With no card named, NetworkManager would put the address on whichever comes up first.
  const card = host.interface ?? hyphenated(host);
  return [
    `ip=${host.address}::${gateway}:${netmask(subnet)}:${fullName(cluster, host)}:${card}:none`,
    ...nameServersOf(cluster).map((server) => `nameserver=${server}`),
  ];
}

/**
 * No kernel argument carries a hash. From 4.10 the live system takes a config of its own, which can. But with such a
 * config, coreos-installer before 0.26 does not hand the network's arguments on to the installed system.
 */
export function checksIgnition(cluster: OpenShiftCluster, host: Host): boolean {
  const { version, kernelArguments } = cluster.openshift;
  return releaseMinor(version) >= 10 && [...networkArguments(cluster, host), ...kernelArguments].length === 0;
}

export const isoUrl = (cluster: OpenShiftCluster, { name }: Host): string => `${webUrl(cluster)}/iso/${name}.iso`;

export function kernelArguments(cluster: OpenShiftCluster, host: Host, machine: string): string {
  const url = webUrl(cluster);
  const install = checksIgnition(cluster, host)
    ? ["ignition.firstboot", "ignition.platform.id=metal", `ignition.config.url=${url}/live/${machine}`]
    : [`coreos.inst.ignition_url=${url}/ignition/${machine}`];
  return [
    ...["rd.neednet=1", ...networkArguments(cluster, host)],
    ...[`coreos.live.rootfs_url=${url}/coreos/rootfs`, `coreos.inst.install_dev=${host.installDisk}`, ...install],
    ...cluster.openshift.kernelArguments,
  ].join(" ");
}

/** The bastion refuses an installed machine its boot script, and iPXE then exits so that the firmware boots the disk. */
export function firstScript(cluster: OpenShiftCluster): string {
  return `#!ipxe
chain ${webUrl(cluster)}/mac/\${netX/mac:hexhyp} ||
echo Slipway has nothing to install on this machine.
exit 1
`;
}

export function ipxeScript(cluster: OpenShiftCluster, host: Host, machine: string): string {
  return `#!ipxe
kernel ${webUrl(cluster)}/coreos/kernel initrd=main ${kernelArguments(cluster, host, machine)}
initrd --name main ${webUrl(cluster)}/coreos/initramfs
boot
`;
}

export function grubScript(cluster: OpenShiftCluster, host: Host, machine: string): string {
  return `insmod all_video\nlinux /kernel ${kernelArguments(cluster, host, machine)}\ninitrd /initramfs\nboot\n`;
}

export function liveConfig(cluster: OpenShiftCluster, machine: string, ignitionSum: string): string {
  const settings = {
    "ignition-url": `${webUrl(cluster)}/ignition/${machine}`,
    "ignition-hash": `sha256-${ignitionSum}`,
  };
  const source = `data:;base64,${btoa(JSON.stringify(settings))}`;
  const files = [{ path: "/etc/coreos/installer.d/slipway.yaml", mode: 0o600, contents: { source } }];
  return JSON.stringify({ ignition: { version: "3.2.0" }, storage: { files } });
}

import type { OpenShiftCluster } from "../../../core/config";
import { netmask, networkAddress } from "../../../core/config/addresses";
import { bastionOf, domainOf, fullName, machinesOf } from "../../../core/config/openshift";
import type { StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";
import { nameServersOf, webUrl } from "./boot";
import { IPXE } from "./tools";

const CONFIG = "/etc/slipway/dnsmasq.conf";
const TFTP_ROOT = "/var/lib/tftpboot/slipway";

function records(cluster: OpenShiftCluster): string[] {
  const [domain, bastion] = [domainOf(cluster), bastionOf(cluster)];
  const upstreams = cluster.network.dns.filter((server) => server !== bastion.address);
  const reverse = `${bastion.address.split(".").reverse().join(".")}.in-addr.arpa`;
  const ownNames = [`api.${domain}`, `api-int.${domain}`, fullName(cluster, bastion)];
  return [
    ...["no-hosts", `local=/${domain}/`],
    ...(upstreams.length > 0 ? ["no-resolv", ...upstreams.map((server) => `server=${server}`)] : []),
    ...ownNames.flatMap((name) => [`host-record=${name},${bastion.address}`, `ptr-record=${reverse},${name}`]),
    `address=/apps.${domain}/${bastion.address}`,
    ...machinesOf(cluster).map((host) => `host-record=${fullName(cluster, host)},${host.address}`),
  ];
}

function leases(cluster: OpenShiftCluster): string[] {
  const { subnet = "", gateway } = cluster.network;
  const { ntpServers } = cluster.openshift;
  return [
    `dhcp-range=${networkAddress(subnet)},static,${netmask(subnet)},infinite`,
    ...["dhcp-ignore=tag:!known", "dhcp-ignore-names", "dhcp-ignore-clid", "leasefile-ro"],
    `dhcp-option=option:router,${gateway}`,
    `dhcp-option=option:dns-server,${nameServersOf(cluster).join(",")}`,
    ...(ntpServers.length > 0 ? [`dhcp-option=option:ntp-server,${ntpServers.join(",")}`] : []),
    ...[
      "dhcp-match=set:ipxe,175",
      "dhcp-match=set:efi,option:client-arch,7",
      "dhcp-match=set:efi,option:client-arch,9",
    ],
    ...["dhcp-boot=tag:!ipxe,tag:!efi,undionly.kpxe", "dhcp-boot=tag:!ipxe,tag:efi,ipxe.efi"],
    `dhcp-boot=tag:ipxe,${webUrl(cluster)}/boot.ipxe`,
    // A node is named by its lease, and dnsmasq would by itself hand out only the first word.
    ...machinesOf(cluster).flatMap((host) => [
      `dhcp-host=${host.macAddress},set:host-${host.name},${host.address}`,
      `dhcp-option=tag:host-${host.name},12,"${fullName(cluster, host)}"`,
    ]),
  ];
}

/** With nothing to serve the step has no files, and so takes away what it made before. */
export function dnsStep(cluster: OpenShiftCluster): StepSpec {
  const { bastion, boot } = cluster.openshift;
  if (!bastion.dns && boot === "iso") return { name: "dnsmasq" };
  const lines = [
    ...[`listen-address=${bastionOf(cluster).address}`, "bind-dynamic", "pid-file"],
    ...(bastion.dns ? records(cluster) : ["port=0"]),
    // With a single port a firewall needs no helper for TFTP.
    ...(boot === "network" ? ["enable-tftp", "tftp-single-port", `tftp-root=${TFTP_ROOT}`] : []),
    ...(boot === "network" && bastion.dhcp ? leases(cluster) : []),
  ];
  const command = ["/usr/sbin/dnsmasq", "--keep-in-foreground", `--conf-file=${CONFIG}`];
  return {
    name: "dnsmasq",
    settings: {
      loader: boot === "network" ? Object.entries(IPXE).map(([name, from]) => `${TFTP_ROOT}/${name} ${from}`) : [],
    },
    files: [
      { path: CONFIG, content: `${lines.join("\n")}\n` },
      serviceFile({ name: "slipway-dnsmasq", description: "DNS, DHCP and TFTP for OpenShift", command }),
    ],
  };
}

export function recordsStep(cluster: OpenShiftCluster): StepSpec {
  const { address } = bastionOf(cluster);
  const own = ["api", "api-int", "any-name.apps"].map((name) => `${name}.${domainOf(cluster)} ${address}`);
  const machines = machinesOf(cluster).map((host) => `${fullName(cluster, host)} ${host.address}`);
  return {
    name: "records",
    settings: { server: nameServersOf(cluster), forward: [...own, ...machines], reverse: machines },
  };
}

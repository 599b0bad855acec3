import type { OpenShiftCluster } from "../../../core/config";
import { isAddress, netmask, networkAddress } from "../../../core/config/addresses";
import { balancerOf, bastionOf, domainOf, fullName, machinesOf } from "../../../core/config/openshift";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import type { StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";
import { nameServersOf, webUrl } from "./boot";
import { untilDrained } from "./leavers";
import { IPXE } from "./tools";

const CONFIG = "/etc/slipway/dnsmasq.conf";
const TFTP_ROOT = "/var/lib/tftpboot/slipway";

function records(cluster: OpenShiftCluster): string[] {
  const [domain, bastion] = [domainOf(cluster), bastionOf(cluster)];
  const upstreams = cluster.network.dns.filter((server) => server !== bastion.address);
  const { api, ingress } = balancerOf(cluster);
  const bothWays = (name: string, address: string): string[] => [
    `host-record=${name},${address}`,
    `ptr-record=${address.split(".").reverse().join(".")}.in-addr.arpa,${name}`,
  ];
  return [
    ...["no-hosts", `local=/${domain}/`],
    ...(upstreams.length > 0 ? ["no-resolv", ...upstreams.map((server) => `server=${server}`)] : []),
    ...["api", "api-int"].flatMap((name) => bothWays(`${name}.${domain}`, api)),
    ...bothWays(fullName(cluster, bastion), bastion.address),
    // Without `local`, a question for an IPv6 address is told that the name does not exist, which some resolvers believe.
    ...[`address=/apps.${domain}/${ingress}`, `local=/apps.${domain}/`],
    ...machinesOf(cluster).map((host) => `host-record=${fullName(cluster, host)},${host.address}`),
  ];
}

function leases(cluster: OpenShiftCluster): string[] {
  const { subnet = "", gateway } = cluster.network;
  const ntpServers = cluster.openshift.ntpServers.filter(isAddress);
  return [
    `dhcp-range=${networkAddress(subnet)},static,${netmask(subnet)},infinite`,
    ...["dhcp-ignore=tag:!known", "dhcp-ignore-names", "dhcp-ignore-clid", "leasefile-ro"],
    // This is ipxe.priority, by which iPXE prefers this offer to that of another DHCP server on the subnet.
    "dhcp-option=encap:175,1,1b",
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
export function dnsStep(plan: OpenShiftPlan): StepSpec {
  const { cluster } = plan;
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
  const thisRun = bastion.dns ? untilDrained(plan) : [];
  return {
    ...{ name: "dnsmasq", thisRun, again: thisRun.length > 0 },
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
  const { api, ingress } = balancerOf(cluster);
  const own = Object.entries({ api, "api-int": api, "any-name.apps": ingress }).map(
    ([name, address]) => `${name}.${domainOf(cluster)} ${address}`,
  );
  const machines = machinesOf(cluster).map((host) => `${fullName(cluster, host)} ${host.address}`);
  return {
    name: "records",
    settings: { server: nameServersOf(cluster), forward: [...own, ...machines], reverse: machines },
  };
}

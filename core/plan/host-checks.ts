import { coerce, gte } from "semver";
import { isNode, type Cluster, type Host, type OpenShiftCluster, type Problem } from "../config";
import { ADDRESSES_KEY, balancerRanges } from "../config/addons/load-balancer";
import { contains, endsOf, isInRange, networkAddress, overlap, prefixLength } from "../config/addresses";
import { flagFilesOf } from "../config/flag-files";
import { bastionListeners, listenersOf, type Listener } from "../config/ports";
import type { Facts } from "./facts";
import { kernel } from "./kernel-checks";

/** `unfit` stops a new host, but only warns on one that is in service, where it must not block a repair. */
type Weight = "fault" | "unfit" | "warning";
type Finding = readonly [weight: Weight, what: string, fix: string];

const OLDEST_RELEASE: Readonly<Record<string, string>> = { debian: "12.0.0", ubuntu: "22.4.0", rhel: "9.0.0" };
const SUPPORTED = "Use Debian 12 or later, Ubuntu 22.04 or later, or the RHEL 9 family";

function* system({ os, architecture, systemd }: Facts, releases = OLDEST_RELEASE, fix = SUPPORTED): Iterable<Finding> {
  const family = os.like.includes("rhel") ? "rhel" : os.id;
  const oldest = releases[family];
  const release = coerce(os.version, { loose: true });
  const name = `${os.id} ${os.version}`.trim();
  if (oldest !== undefined && release !== null) {
    if (!gte(release, oldest)) yield ["unfit", `it runs ${name}, which is too old`, fix];
  } else if ([os.id, ...os.like].some((id) => ["debian", "ubuntu", "fedora"].includes(id))) {
    yield ["warning", `it runs ${name}, which Slipway treats like its parent system`, fix];
  } else yield ["unfit", `it runs ${name}, which Slipway does not support`, fix];
  if (!["x86_64", "aarch64"].includes(architecture))
    yield ["fault", `its architecture is ${architecture}`, "Use amd64 or arm64"];
  if (!systemd) yield ["fault", "it was not booted with systemd", fix];
}

function* size(host: Host, { cpus, memoryMiB }: Facts): Iterable<Finding> {
  const controlPlane = host.roles.includes("control-plane");
  const leastMemory = controlPlane ? 1700 : 700;
  if (controlPlane && cpus < 2)
    yield ["warning", `it has ${cpus} CPU, and a control plane is slow on fewer than 2`, "Add a CPU"];
  if (memoryMiB < leastMemory)
    yield ["unfit", `it has ${memoryMiB} MiB of memory`, `Give it at least ${leastMemory} MiB`];
}

function* room(host: Host, { freeDiskMiB }: Facts): Iterable<Finding> {
  const leastDisk = isNode(host) ? 2048 : 1024;
  const disk = `${host.dataDir ?? "/var/lib"} has ${freeDiskMiB} MiB free`;
  if (freeDiskMiB < leastDisk) yield ["unfit", disk, `Free at least ${leastDisk} MiB, or set dataDir`];
  else if (freeDiskMiB < 10240) yield ["warning", disk, "Images and etcd want 10 GiB or more: grow it, or set dataDir"];
}

function* programs({ silentPrograms }: Facts): Iterable<Finding> {
  for (const name of silentPrograms) yield ["unfit", `its ${name} does not answer`, "See its log"];
}

function* flagFiles(cluster: Cluster, host: Host, { missingFiles, begunSteps }: Facts): Iterable<Finding> {
  if (!host.roles.includes("control-plane")) return;
  for (const { key, path } of flagFilesOf(cluster)) {
    const mayBeMade = path.startsWith("/etc/kubernetes/") && !begunSteps.includes("control-plane");
    if (!missingFiles.includes(path) || mayBeMade || host.settings.files.some((file) => file.path === path)) continue;
    yield [
      "fault",
      `it has no file ${path}, which ${key} names`,
      "List it under slipway:host.files, or correct the path",
    ];
  }
}

/** A container shares its kernel and its clock, and has only its network to itself. */
function* sharedKernel({ settings: { sysctls, ntpServers } }: Host, { inContainer }: Facts): Iterable<Finding> {
  const shared = [
    ...Object.keys(sysctls).filter((name) => !name.startsWith("net.")),
    ...(ntpServers.length > 0 ? ["ntpServers"] : []),
  ];
  if (inContainer && shared.length > 0)
    yield [
      "fault",
      `it is a container, so ${shared.join(", ")} would change the machine that runs it`,
      "Set that there, and remove it here",
    ];
}

function* clock({ clockSkewSeconds }: Facts): Iterable<Finding> {
  const skew = Math.round(Math.abs(clockSkewSeconds));
  if (skew < 3) return;
  const what = `its clock is ${skew} s ${clockSkewSeconds > 0 ? "ahead of" : "behind"} this machine's, and certificates depend on both`;
  yield [skew > 30 ? "fault" : "warning", what, "Synchronise both, as with timedatectl set-ntp true"];
}

function* ports(listeners: readonly Listener[], { sockets, ownerFile }: Facts): Iterable<Finding> {
  for (const { program, port, protocol } of listeners) {
    const isOurs = (holder?: string): boolean =>
      ownerFile !== undefined && (holder === undefined ? protocol === "udp" : program.startsWith(holder));
    const taken = sockets.find(
      (socket) => socket.port === port && socket.protocol === protocol && !isOurs(socket.program),
    );
    if (taken === undefined) continue;
    const holder = taken.program ?? "another program";
    yield [
      "fault",
      `port ${port}/${protocol} is in use by ${holder}, and ${program} needs it`,
      `Stop ${holder}, or move it`,
    ];
  }
}

function* address(host: Host, facts: Facts): Iterable<Finding> {
  if (!facts.addresses.includes(host.address)) {
    const held = facts.addresses.filter((address) => !address.startsWith("127.")).join(", ");
    yield [
      "fault",
      `it does not have the address ${host.address}, only ${held}`,
      "Use one of those, and put the way in under ssh.address",
    ];
  }
}

/** Such a node serves before it has the certificate by which Slipway knows one that has joined. */
const isTakenOver = ({ kubeadm, isTakingOver }: Facts): boolean => kubeadm !== undefined || isTakingOver === true;

function* network({ kubernetes }: Cluster, host: Host, facts: Facts): Iterable<Finding> {
  const { virtualIp } = kubernetes.endpoint;
  if (virtualIp !== undefined && facts.ownerFile === undefined && facts.addresses.includes(virtualIp)) {
    yield ["fault", `it already holds the virtualIp ${virtualIp}`, "Use a spare address"];
  }
  if (!isNode(host)) return;
  for (const { subnet, device } of facts.routes) {
    // VPNs stand in for the default route with a few very wide ones.
    if (prefixLength(subnet) < 8) continue;
    for (const key of ["podSubnet", "serviceSubnet"] as const) {
      const range = kubernetes[key];
      const madeByCluster =
        (facts.joined || isTakenOver(facts)) &&
        contains(range, networkAddress(subnet)) &&
        prefixLength(subnet) >= prefixLength(range);
      if (madeByCluster || !overlap(range, subnet)) continue;
      yield [
        "unfit",
        `its route ${subnet} on ${device} overlaps ${key} ${range}`,
        `Choose another slipway:kubernetes.${key}, or remove the route`,
      ];
    }
  }
  if (!facts.hasUpstreamResolver && kubernetes.dns.upstreams.length === 0) {
    yield [
      "warning",
      "it has no name server that pods can reach, so they cannot resolve outside names",
      "Set slipway:kubernetes.dns.upstreams",
    ];
  }
}

/** Whichever worker answers for a balancer's address does so by ARP, which reaches only its own subnets. */
function* balancer(cluster: Cluster, host: Host, { routes, addresses, joined }: Facts): Iterable<Finding> {
  const fix = `Give slipway:${ADDRESSES_KEY} spare addresses of a subnet that every worker is on`;
  const own = routes.filter(({ subnet, isOnLink }) => isOnLink && prefixLength(subnet) > 0);
  // IPVS gives each node the address of every Service.
  const held = joined && cluster.kubernetes.kubeProxy.mode === "ipvs" ? [] : addresses;
  for (const range of balancerRanges(cluster)) {
    const taken = held.find((address) => isInRange(range, address));
    if (taken !== undefined) yield ["fault", `it has the address ${taken}, which is in the balancer's ${range}`, fix];
    if (!host.roles.includes("worker") || own.some(({ subnet }) => endsOf(range).every((end) => contains(subnet, end))))
      continue;
    yield [
      "fault",
      `the balancer's ${range} is outside its subnets ${own.map(({ subnet }) => subnet).join(", ")}`,
      fix,
    ];
  }
}

function* tenants(host: Host, { leftovers, foreignContainerd }: Facts): Iterable<Finding> {
  if (leftovers.length > 0) {
    const what = `it holds another cluster's leftovers: ${leftovers.join(", ")}`;
    yield ["fault", what, "Reset it with the tool that made them, or move them away"];
  }
  if (!isNode(host)) return;
  if (foreignContainerd === "docker") {
    yield [
      "unfit",
      "Docker depends on the containerd that Slipway would replace",
      "Remove Docker, or use another host",
    ];
  } else if (foreignContainerd === "running") {
    yield ["fault", "it runs a containerd that Slipway did not install", "Remove that containerd and its data"];
  }
}

export interface Findings {
  readonly faults: Problem[];
  readonly warnings: Problem[];
}

function weigh(host: Host, inService: boolean, ...checks: Iterable<Finding>[]): Findings {
  const findings: Findings = { faults: [], warnings: [] };
  for (const [weight, what, fix] of checks.flatMap((check) => [...check])) {
    const stops = weight === "fault" || (weight === "unfit" && !inService);
    findings[stops ? "faults" : "warnings"].push({ where: host.name, what, fix });
  }
  return findings;
}

export function checkHost(cluster: Cluster, host: Host, facts: Facts): Findings {
  return weigh(
    host,
    isTakenOver(facts) ||
      (facts.ownerFile !== undefined && (facts.joined || facts.etcdHasData || facts.nodes !== undefined)),
    ...[
      system(facts),
      kernel(cluster, host, facts),
      size(host, facts),
      room(host, facts),
      clock(facts),
      programs(facts),
      sharedKernel(host, facts),
      flagFiles(cluster, host, facts),
    ],
    ...[
      facts.kubeadm ? [] : ports(listenersOf(cluster, host), facts),
      address(host, facts),
      network(cluster, host, facts),
      balancer(cluster, host, facts),
      facts.kubeadm ? [] : tenants(host, facts),
    ],
  );
}

/** Those of preview's findings that keep a host in service from doing its job. */
export function ailmentsOf(host: Host, facts: Facts): Problem[] {
  return weigh(host, false, room(host, facts), clock(facts)).faults;
}

const BASTION_DISK_MIB = 6144;
/** A bastion runs no Kubernetes, so it may be older than a node. Before 8.6, RHEL's jq is too old. */
const OLDEST_BASTION = { ...OLDEST_RELEASE, rhel: "8.6.0" };

function* bastion({ architecture, freeDiskMiB }: Facts): Iterable<Finding> {
  if (architecture === "aarch64") yield ["fault", "it is arm64", "Use an amd64 host, as for OpenShift's machines"];
  if (freeDiskMiB < BASTION_DISK_MIB) {
    yield ["unfit", `/var has ${freeDiskMiB} MiB free`, `Free ${BASTION_DISK_MIB} MiB for the installer and CoreOS`];
  }
}

export function checkBastion(cluster: OpenShiftCluster, host: Host, facts: Facts): Findings {
  // systemd-resolved listens on another address than the one that dnsmasq takes.
  const sockets = facts.sockets.filter(({ program }) => program !== "systemd-resolve");
  // Apache has another name on each family of systems.
  const own = sockets.map((socket) => (socket.program === "apache2" ? { ...socket, program: "httpd" } : socket));
  const taken = ports(bastionListeners(cluster), { ...facts, sockets: own });
  return weigh(
    host,
    facts.begunSteps.includes("tools"),
    system(facts, OLDEST_BASTION, SUPPORTED.replace("RHEL 9 family", "RHEL family from 8.6")),
    bastion(facts),
    clock(facts),
    taken,
    address(host, facts),
  );
}

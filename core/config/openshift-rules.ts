import { contains, isAddress, isPrivate, isSubnet, overlap, prefixLength } from "./addresses";
import { withRole, type Role } from "./cluster";
import { OPENSHIFT_SIZES } from "./machines";
import {
  bootingAs,
  fullName,
  hasOneControlPlane,
  ignitionOf,
  machinesOf,
  plainWorkers,
  releaseMinor,
} from "./openshift";
import { serviceProblems } from "./openshift-service-rules";
import type { OpenShiftCluster } from "./openshift-settings";
import type { Parsed } from "./parse";
import { keyProblem as problem, type Problem } from "./problems";
import { siteProblems } from "./site-rules";
import { asAddressOrName } from "./values";

type Rule = (cluster: OpenShiftCluster, parsed: Parsed) => Iterable<Problem>;

const COUNTS: readonly [Role, readonly number[]][] = [
  ["bastion", [1]],
  ["bootstrap", [1]],
  ["control-plane", [1, 3]],
];
const SINGLE_NODE_SIZE = { cores: 8, memoryGiB: 16, diskGiB: 120 };
/** Those that one host may have together. */
const ROLE_PAIRS = ["control-plane,worker", "worker,infra"];
const OVN_RANGES = ["100.64.0.0/16", "100.88.0.0/16", "169.254.0.0/17"];

const roles: Rule = function* (cluster, { keys, isBroken }) {
  for (const { name, roles } of cluster.hosts) {
    if (roles.length < 2 || ROLE_PAIRS.includes(roles.join()) || roles.includes("etcd")) continue;
    yield problem(`hosts.${name}.roles`, `one host cannot be ${roles.join(" and ")}`, "Give each role its own hosts");
  }
  if (isBroken("hosts") || cluster.hosts.length === 0) return;
  for (const [role, wanted] of COUNTS) {
    const { length } = withRole(cluster, role);
    if (!wanted.includes(length))
      yield problem("hosts", `${length} hosts have the role ${role}`, `Give it to exactly ${wanted.join(" or ")}`);
  }
  const { length } = bootingAs(cluster, "worker");
  if (!cluster.openshift.mastersSchedulable && hasOneControlPlane(cluster)) {
    yield problem(
      "openshift.mastersSchedulable",
      "it is false, but a single control plane runs the router",
      "Remove it",
    );
  } else if (!cluster.openshift.mastersSchedulable && length < 2) {
    const what = `it is false, but the routers need two nodes and only ${length} are workers`;
    yield problem("openshift.mastersSchedulable", what, "Add workers, or remove it");
  }
  if (keys.infra?.nodes.length)
    yield problem("infra.nodes", "it is for an external cluster", "Give those hosts the role infra");
  else if (keys.infra && !cluster.infra) yield problem("infra", "no host has the role infra", "Add some, or remove it");
  if (cluster.infra?.defaultNodeSelector && cluster.infra.nodes.length === length) {
    yield problem("infra.defaultNodeSelector", "it is true, but no worker is left for it to select", "Add a worker");
  }
};

const names: Rule = function* (cluster) {
  for (const host of cluster.hosts) {
    const [key, name] = [`hosts.${host.name}`, fullName(cluster, host)];
    if (["api", "api-int", "apps"].includes(host.name) || host.name.includes(".")) {
      yield problem(key, `${name} cannot be a machine's name`, "Use one word, other than api, api-int and apps");
    } else if (name.length > 63) {
      yield problem(key, `${name} is longer than the 63 characters of a node's name`, "Shorten it, or openshift.name");
    }
  }
};

const release: Rule = function* ({ openshift: { version, distribution } }) {
  if (version !== "" && version.includes("okd") !== (distribution === "okd")) {
    const example = distribution === "okd" ? "4.20.0-okd-scos.9" : "4.20.2";
    yield problem(
      "openshift.version",
      `${version} is no release of ${distribution}`,
      `Write it whole, as in ${example}`,
    );
  }
};

const ranges: Rule = function* (cluster, { isBroken }) {
  const { openshift, network } = cluster;
  const { clusterNetwork, serviceNetwork, hostPrefix } = openshift;
  const own = Object.entries({ clusterNetwork, serviceNetwork }).filter(([key]) => !isBroken(`openshift.${key}`));
  for (const [key, range] of own.filter(([, range]) => !isPrivate(range))) {
    const usual = key === "serviceNetwork" ? "172.30.0.0/16" : "10.128.0.0/14";
    yield problem(`openshift.${key}`, `${range} is not private address space`, `Use a private range, such as ${usual}`);
  }
  const all = [
    ...own.map(([key, range]) => [`openshift.${key}`, range] as const),
    ...(network.subnet ? [["network.subnet", network.subnet] as const] : []),
  ];
  const reserved = openshift.networkType === "OVNKubernetes" ? OVN_RANGES : [];
  for (const [index, [key, range]] of all.entries()) {
    for (const [other, taken] of [...all.slice(index + 1), ...reserved.map((each) => ["OVN's own", each] as const)]) {
      if (overlap(range, taken)) yield problem(key, `${range} overlaps ${other} ${taken}`, "Move it");
    }
  }
  const nodes = bootingAs(cluster, "master", "worker").length;
  if (2 ** (hostPrefix - prefixLength(clusterNetwork)) < Math.max(nodes, 1)) {
    const what = `${clusterNetwork} is too small for ${nodes} nodes with a /${hostPrefix} each`;
    yield problem("openshift.clusterNetwork", what, "Use a larger range, or raise hostPrefix");
  }
};

const machines: Rule = function* (cluster, { keys, isBroken }) {
  const { network, openshift, downloads } = cluster;
  // A provider would give these to the machines that it makes.
  const unmade = isBroken("machines.provider") ? [] : machinesOf(cluster);
  const needed = [
    ["network.subnet", network.subnet ?? (cluster.machines.provider === "existing" ? undefined : "reported already")],
    ["network.gateway", network.gateway],
    ["network.dns", openshift.bastion.dns ? "the bastion" : network.dns[0]],
    ...unmade.flatMap(({ name, macAddress, installDisk }) => [
      [`hosts.${name}.macAddress`, macAddress],
      [`hosts.${name}.installDisk`, installDisk],
    ]),
  ];
  for (const [key = "", value] of needed) {
    if (value === undefined && !isBroken(key)) yield problem(key, "is missing", "OpenShift's machines need it to boot");
  }
  const holders = new Map<string | undefined, string>();
  for (const { name, macAddress, vm } of machinesOf(cluster)) {
    const holder = macAddress && holders.get(macAddress);
    if (holder && !vm)
      yield problem(`hosts.${name}.macAddress`, `${holder} has ${macAddress} too`, "Give each host its own");
    holders.set(macAddress, name);
  }
  if (keys.machines.provider === "lab") {
    yield problem("machines.provider", "it is lab, where OpenShift cannot run", "Use proxmox or existing");
  }
  for (const key of ["binaries", "bundle"] as const) {
    if (downloads[key])
      yield problem(`downloads.${key}`, "it is for Kubernetes", "Use downloads.mirror and openshift.mirrors");
  }
  for (const [key, address] of Object.entries(openshift.balancer ?? {})) {
    const holder = machinesOf(cluster).find((host) => host.address === address);
    if (holder) yield problem(`openshift.balancer.${key}`, `${address} is ${holder.name}'s`, "Give the balancer's own");
  }
  if (downloads.proxy?.startsWith("https:")) {
    yield problem("downloads.proxy", "OpenShift takes only an http:// proxy", "Give its http:// URL");
  }
};

export function openshiftProblems(cluster: OpenShiftCluster, parsed: Parsed): Problem[] {
  const rules = [roles, names, release, ranges, machines, serviceProblems];
  return [...siteProblems(cluster, parsed.isBroken), ...rules.flatMap((rule) => [...rule(cluster, parsed)])];
}

/** What the installer would refuse. A cluster that is installed already may have come by these settings since. */
export function* installProblems({ openshift, downloads: { proxy, noProxy } }: OpenShiftCluster): Iterable<Problem> {
  const { networkType, version } = openshift;
  if (networkType === "OpenShiftSDN" && releaseMinor(version) >= 15)
    yield problem("openshift.networkType", `${version} does not install OpenShiftSDN`, "Use OVNKubernetes");
  if (proxy === undefined) return;
  const host = URL.canParse(proxy) ? new URL(proxy).hostname : "";
  for (const key of ["clusterNetwork", "serviceNetwork"] as const) {
    if (isAddress(host) && contains(openshift[key], host))
      yield problem(`openshift.${key}`, `${openshift[key]} holds the proxy's address ${host}`, "Move it");
  }
  for (const entry of noProxy) {
    if (isSubnet(entry) || asAddressOrName(entry.replace(/^\./, "")) !== undefined) continue;
    const fix = "Use addresses, ranges and domains, with .example.com for *.example.com";
    yield problem("downloads.noProxy", `OpenShift's installer does not take ${entry}`, fix);
  }
}

function* placement(cluster: OpenShiftCluster): Iterable<Problem> {
  if (cluster.infra?.nodes.length === 1)
    yield problem("hosts", "one infra node carries the only router, and monitoring is not moved", "Use two or more");
  if (!cluster.openshift.mastersSchedulable && plainWorkers(cluster).length === 0) {
    const what = "it is false and every worker is an infra node, so no node takes your workloads";
    yield problem("openshift.mastersSchedulable", what, "Add a worker, or remove it");
  }
}

export function openshiftWarnings(cluster: OpenShiftCluster): Problem[] {
  const sizes = machinesOf(cluster).flatMap((host) => {
    const isAlone = ignitionOf(host) === "master" && hasOneControlPlane(cluster);
    const least = isAlone
      ? SINGLE_NODE_SIZE
      : OPENSHIFT_SIZES[ignitionOf(host) === "worker" ? "worker" : "control-plane"];
    return (["cores", "memoryGiB", "diskGiB"] as const)
      .filter((key) => host.vm && least && host.vm[key] < least[key])
      .map((key) =>
        problem(
          `hosts.${host.name}.vm.${key}`,
          `it is ${host.vm?.[key]}, below what OpenShift supports`,
          `Give ${least?.[key]}`,
        ),
      );
  });
  return [...sizes, ...placement(cluster)];
}

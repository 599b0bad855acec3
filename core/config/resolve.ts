import { admissionPluginName } from "./api-server-rules";
import { resolveApplications } from "./applications";
import { applicationProblems } from "./application-rules";
import type { AnyCluster } from "./any-cluster";
import type { Cluster, Settings, Site } from "./cluster";
import { resolveHosts } from "./hosts";
import { withUpstreamTypes } from "./kubelet-config";
import { resolveMachines } from "./machines";
import { resolveOpenShift } from "./openshift";
import { openshiftProblems } from "./openshift-rules";
import type { Parsed } from "./parse";
import { keyProblem, type IsBroken, type Problem } from "./problems";
import { crossFieldProblems } from "./rules";
import { backupSchema } from "./backup-schema";
import { releaseOf } from "./upstream";

type Complete<T> = { [Key in keyof T]-?: Exclude<T[Key], undefined> };

type Missing = (key: string, fix: string) => void;

const SITE_KEYS = ["ssh", "network", "hosts", "machines", "downloads", "protect", "allowRemoval"];
/** The top-level keys that go with each kind of cluster. */
const KEYS_OF = {
  kubernetes: [
    ...SITE_KEYS,
    "host",
    "addons",
    "access",
    "takeOver",
    "etcd",
    "containerd",
    "pki",
    "upgrade",
    "registry",
    "modules",
  ],
  openshift: [...SITE_KEYS, "infra"],
  externalCluster: ["downloads", "infra", "registry", "modules"],
};

function siteOf(parsed: Parsed, problems: Problem[], missing: Missing): Site {
  const { keys } = parsed;
  const { hosts, problems: ofHosts } = resolveHosts(parsed);
  problems.push(...ofHosts);
  if (Object.keys(keys.hosts).length === 0) missing("hosts", "List each host with its address and roles");
  if (keys.ssh.jump && keys.ssh.jump.address === undefined && hosts.some((host) => !host.ssh.jump)) {
    missing("ssh.jump.address", "Give the jump host's address");
  }
  for (const key of ["address", "hostKey"] as const) {
    if (keys.ssh[key] === undefined) continue;
    problems.push({
      where: `slipway:ssh.${key}`,
      what: `"${keys.ssh[key]}" would apply to every host`,
      fix: `Move it to slipway:hosts.NAME.ssh.${key}`,
    });
  }

  const { machines, problems: ofMachines } = resolveMachines(parsed);
  problems.push(...ofMachines);
  const { network, downloads, protect, allowRemoval } = keys;
  return { hosts, machines, network, downloads, protect, allowRemoval };
}

function kubernetesOf({ keys }: Parsed, site: Site, missing: Missing): Cluster {
  const complete = <T extends object>(
    key: string,
    value: T | undefined,
    names: (keyof T & string)[],
  ): Complete<T> | undefined => {
    if (value === undefined) return undefined;
    const absent = names.filter((name) => value[name] === undefined);
    for (const name of absent) missing(`${key}.${name}`, `Give all of ${names.join(", ")}`);
    return absent.length === 0 ? (value as Complete<T>) : undefined;
  };

  if (keys.kubernetes.version === undefined) missing("kubernetes.version", 'Choose one, as in "1.37.2"');
  const required = (key: string, given: Settings | undefined, names: readonly string[]): void => {
    for (const name of names.filter((each) => given && String(given[each]) === ""))
      missing(`${key}.${name}`, `Give all of ${names.join(", ")}`);
  };
  required("kubernetes.apiServer.oidc", keys.kubernetes.apiServer.oidc, ["issuer", "clientId"]);
  required("etcd.backup.s3", keys.etcd.backup?.s3, ["endpoint", "bucket", "accessKeyId", "secretAccessKey"]);
  // The kubelet's settings have moved into each host.
  const { kubelet: _, apiServer, ...kubernetes } = keys.kubernetes;
  const admissionPlugins = apiServer.admissionPlugins.map((name) => admissionPluginName(name, releaseOf(keys)));
  return {
    ...site,
    ...resolveApplications(keys),
    kubernetes: {
      ...kubernetes,
      version: kubernetes.version ?? "",
      apiServer: { ...apiServer, admissionPlugins },
    },
    etcd: {
      ...keys.etcd,
      backup: keys.etcd.backup ?? (keys.etcd.external ? undefined : backupSchema(".").parse({})),
      external: complete("etcd.external", keys.etcd.external, ["endpoints", "ca", "cert", "key"]),
    },
    addons: keys.addons,
    access: keys.access,
    takeOver: keys.takeOver,
    containerd: keys.containerd,
    upgrade: keys.upgrade,
    pki: {
      ...keys.pki,
      ca: complete("pki.ca", keys.pki.ca, ["cert", "key"]),
      etcdCa: complete("pki.etcdCa", keys.pki.etcdCa, ["cert", "key"]),
      frontProxyCa: complete("pki.frontProxyCa", keys.pki.frontProxyCa, ["cert", "key"]),
    },
  };
}

/** Makes a cluster of the parsed keys, and checks the rules across them. It is only whole when there are no problems. */
export function resolveCluster(parsed: Parsed): { cluster: AnyCluster; problems: Problem[] } {
  const { keys, given, isBroken } = parsed;
  const kind = keys.openshift ? "openshift" : keys.externalCluster ? "externalCluster" : "kubernetes";
  const problems = given
    .filter((key) => key !== kind && !KEYS_OF[kind].includes(key))
    .map((key) => keyProblem(key, `it does not go with slipway:${kind}`, "Remove it, or give it a stack of its own"));
  const missing: Missing = (key, fix) => void (isBroken(key) || problems.push(keyProblem(key, "is missing", fix)));
  if (keys.downloads.packages !== undefined && keys.downloads.packagesKey === undefined) {
    missing(
      "downloads.packagesKey",
      "Give the public key that signs downloads.packages, since hosts install from there as root",
    );
  }

  if (keys.openshift) {
    const cluster = resolveOpenShift(keys.openshift, keys.infra, siteOf(parsed, problems, missing), missing);
    return { cluster, problems: [...problems, ...openshiftProblems(cluster, parsed)] };
  }
  if (keys.externalCluster) {
    const { kubeconfig = "", context } = keys.externalCluster;
    if (kubeconfig === "") missing("externalCluster.kubeconfig", "Give a kubeconfig's path or text");
    if (keys.infra?.nodes.length === 0) missing("infra.nodes", "List the nodes, as oc get nodes names them");
    const { downloads, infra } = keys;
    const cluster = { externalCluster: { kubeconfig, context }, downloads, infra, ...resolveApplications(keys) };
    return { cluster, problems: [...problems, ...applicationProblems(cluster, parsed)] };
  }
  const typed = withUpstreamTypes(keys);
  const read = { ...parsed, keys: typed.keys };
  const cluster = kubernetesOf(read, siteOf(read, problems, missing), missing);
  // A host with no address has been set aside, like one with a bad name.
  const lacksHosts = Object.values(keys.hosts).some(({ address }) => address === undefined);
  const isUnknown: IsBroken = (key) => isBroken(key) || (key === "hosts" && lacksHosts);
  problems.push(...typed.problems, ...crossFieldProblems(cluster, isUnknown), ...applicationProblems(cluster, parsed));
  return { cluster, problems };
}

/** The keys of `slipway:openshift` and `slipway:infra`. */
import { z } from "zod";
import { withRole, type Host, type Site } from "./cluster";
import { certificates, textOrFile } from "./files";
import { manifests } from "./openshift-manifests";
import { serviceSchemas } from "./openshift-services";
import type { Infra, OpenShiftCluster } from "./openshift-settings";
import { named, section } from "./sections";
import * as is from "./values";

/** OKD needs no account, but its installer insists on some login. */
const OKD_PULL_SECRET = JSON.stringify({ auths: { fake: { auth: btoa("id:pass") } } });
const OLDEST_MINOR = 8;

const version = is.scalar('Write the whole release in quotes, as in "4.20.2" or "4.20.0-okd-scos.9"', (text) => {
  const [, release, major, minor] = /^v?((\d+)\.(\d+)\.\d+(?:-[a-z\d][a-z\d.-]*)?)$/.exec(text.toLowerCase()) ?? [];
  if (release !== undefined && (major !== "4" || Number(minor) < OLDEST_MINOR)) {
    throw new is.Mistake(`Slipway supports the releases from 4.${OLDEST_MINOR} on`);
  }
  return release;
});

const logins = z.object({
  auths: z
    .record(
      z.string(),
      z.looseObject({ auth: z.base64().refine((auth) => /^[^:]+:./s.test(Buffer.from(auth, "base64").toString())) }),
    )
    .refine((auths) => Object.keys(auths).length > 0),
});

function pullSecret(directory: string): is.Value<string> {
  const fix = 'Give {"auths":{"HOST":{"auth":"USER:PASSWORD in base64"}}}, or the path of a file that holds it';
  const text = textOrFile(directory, fix, /^\s*\{/, (json) => JSON.stringify(logins.parse(JSON.parse(json))));
  // Pasted without quotes, it is a mapping to YAML.
  return z.preprocess((input) => (typeof input === "object" ? JSON.stringify(input) : input), text);
}

const repository = (text: string): string | undefined =>
  /^[a-z\d][a-z\d.:-]*(\/[a-z\d][a-z\d._-]*)*$/.test(text) ? text : undefined;
const REPOSITORY = "Use a repository with no scheme or tag, as in mirror.example.com/ocp/release";

const balancerAddress = is.scalar("Use an IPv4 address, as in 10.0.0.5", (text) => is.address.safeParse(text).data);

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function openshiftSchema(directory: string) {
  return section({
    distribution: is.oneOf(["okd", "ocp"], { openshift: "ocp" }).optional(),
    version: version.optional(),
    name: is.dnsLabel.optional(),
    baseDomain: is.dnsName.optional(),
    pullSecret: pullSecret(directory).optional(),
    clusterNetwork: is.subnet.default("10.128.0.0/14"),
    hostPrefix: is.whole(16, 28).default(23),
    serviceNetwork: is.subnet.default("172.30.0.0/16"),
    networkType: is.oneOf(["OVNKubernetes", "OpenShiftSDN"]).default("OVNKubernetes"),
    mastersSchedulable: is.yesOrNo.optional(),
    sshKeys: is.list(is.publicKey).default([]),
    mirrors: named(REPOSITORY, repository, is.list(is.scalar(REPOSITORY, repository))).default({}),
    ca: certificates(directory).optional(),
    boot: is.oneOf(["network", "iso"], { pxe: "network" }).default("network"),
    kernelArguments: is
      .list(is.matching(/^\w[\w.,:=/+-]*$/, "Give one argument per item, as in console=ttyS0,115200"))
      .default([]),
    ntpServers: is.list(is.addressOrName).default([]),
    manifests: manifests(directory).default([]),
    ...serviceSchemas(directory),
    balancer: section({ api: balancerAddress.optional(), ingress: balancerAddress.optional() }).optional(),
    bastion: section({ dns: is.yesOrNo.default(true), dhcp: is.yesOrNo.default(true) }).prefault({}),
    timeoutMinutes: is.whole(1, 1440).default(90),
  });
}

export const infraSchema = section({
  nodes: is.list(is.dnsName).default([]),
  defaultNodeSelector: is.yesOrNo.default(false),
  timeoutMinutes: is.whole(1, 1440).default(30),
});

type Keys = z.output<ReturnType<typeof openshiftSchema>>;

export const releaseMinor = (release: string): number => Number(release.split(".")[1]);

export const domainOf = ({ openshift }: OpenShiftCluster): string => `${openshift.name}.${openshift.baseDomain}`;

/** A host's name in DNS, which is also its Node's. */
export const fullName = (cluster: OpenShiftCluster, { name }: Pick<Host, "name">): string =>
  `${name}.${domainOf(cluster)}`;

export const bastionOf = (site: Site): Host => withRole(site, "bastion")[0] as Host;

/** Where the API's names and `*.apps` point. */
export function balancerOf(cluster: OpenShiftCluster): { api: string; ingress: string } {
  const { api = bastionOf(cluster).address, ingress = api } = cluster.openshift.balancer ?? {};
  return { api, ingress };
}

/** The machines that run CoreOS. */
export const machinesOf = ({ hosts }: Site): Host[] => hosts.filter(({ roles }) => !roles.includes("bastion"));

export function ignitionOf({ roles }: Pick<Host, "roles">): "bootstrap" | "master" | "worker" {
  return roles.includes("bootstrap") ? "bootstrap" : roles.includes("control-plane") ? "master" : "worker";
}

export function bootingAs(site: Site, ...kinds: ReturnType<typeof ignitionOf>[]): Host[] {
  return machinesOf(site).filter((host) => kinds.includes(ignitionOf(host)));
}

/** Infra nodes are tainted, so only these take the user's workloads. */
export const plainWorkers = (site: Site): Host[] =>
  bootingAs(site, "worker").filter(({ roles }) => !roles.includes("infra"));

export const hasOneControlPlane = (site: Site): boolean => bootingAs(site, "master").length === 1;

export function resolveOpenShift(
  keys: Keys,
  infra: Infra | undefined,
  site: Site,
  missing: (key: string, fix: string) => void,
): OpenShiftCluster {
  const { version = "", name = "", baseDomain = "" } = keys;
  const distribution = keys.distribution ?? (version.includes("okd") ? "okd" : "ocp");
  const pullSecret = keys.pullSecret ?? (distribution === "okd" ? OKD_PULL_SECRET : "");
  if (version === "") missing("openshift.version", 'Choose a release, as in "4.20.2"');
  if (name === "") missing("openshift.name", "Name the cluster: its API is at api.NAME.BASEDOMAIN");
  if (baseDomain === "") missing("openshift.baseDomain", "Give a DNS domain, as in example.com");
  if (pullSecret === "") missing("openshift.pullSecret", "Give the one of your Red Hat account");
  const mastersSchedulable =
    keys.mastersSchedulable ??
    (plainWorkers(site).length < 2 ||
      hasOneControlPlane(site) ||
      bootingAs(site, "master").some(({ roles }) => roles.includes("worker")));
  const cluster = {
    ...site,
    openshift: { ...keys, distribution, version, name, baseDomain, pullSecret, mastersSchedulable },
  };
  const nodes = withRole(site, "infra").map((host) => fullName(cluster, host));
  return nodes.length === 0 ? cluster : { ...cluster, infra: { ...(infra ?? infraSchema.parse({})), nodes } };
}

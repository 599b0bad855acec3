import { isIP } from "node:net";
import { gte } from "semver";
import type { Cluster, Flags } from "./cluster";
import { gateFlagProblems } from "./feature-gates";
import { DECIMAL, DECIMAL_FIX, DURATION, DURATION_FIX, QUANTITY, QUANTITY_FIX, goBoolean } from "./go-values";
import { shown } from "./parse";
import type { Problem } from "./problems";
import { PROGRAMS, listsOf, releaseOf, unknownName, type Component, type Release } from "./upstream";

const COMPONENTS = Object.keys(PROGRAMS) as Component[];

interface Dropped {
  readonly flags: readonly string[];
  readonly of: readonly Component[];
  readonly since: string;
  readonly fix: string;
}

const API: readonly Component[] = ["apiServer"];
const CLIENTS: readonly Component[] = ["controllerManager", "scheduler"];
const LOG_FLAGS = ["logtostderr", "alsologtostderr", "log-dir", "log-file", "log-file-max-size", "stderrthreshold"];

const DROPPED: readonly Dropped[] = [
  {
    flags: ["insecure-bind-address", "insecure-port", "address", "port"],
    of: API,
    since: "1.24",
    fix: "Remove it: there is no insecure port, and clients use TLS on 6443 with the kubeconfig output",
  },
  { flags: ["address", "port"], of: CLIENTS, since: "1.24", fix: "Use bind-address; the port is TLS only" },
  {
    flags: ["kubelet-https"],
    of: API,
    since: "1.22",
    fix: "Remove it: kubelets are always reached with a client certificate",
  },
  { flags: ["enable-swagger-ui"], of: API, since: "1.24", fix: "Remove it; the schema is served at /openapi/v3" },
  { flags: ["basic-auth-file"], of: API, since: "1.19", fix: "Use client certificates or the oidc-* flags" },
  {
    flags: ["experimental-encryption-provider-config"],
    of: API,
    since: "1.14",
    fix: "Remove it: Secrets are encrypted already",
  },
  {
    flags: ["cloud-provider", "cloud-config"],
    of: API,
    since: "1.33",
    fix: "Run an external cloud controller manager",
  },
  { flags: LOG_FLAGS, of: COMPONENTS, since: "1.26", fix: "Remove it: logs go to the journal or the pod's log" },
  {
    flags: ["experimental-cluster-signing-duration"],
    of: ["controllerManager"],
    since: "1.25",
    fix: "Use cluster-signing-duration",
  },
  {
    flags: ["pod-eviction-timeout"],
    of: ["controllerManager"],
    since: "1.27",
    fix: "Use the API server's default-unreachable-toleration-seconds",
  },
  {
    flags: ["policy-config-file", "algorithm-provider"],
    of: ["scheduler"],
    since: "1.23",
    fix: "Use config, with a KubeSchedulerConfiguration",
  },
];

export const use = (key: string): string => `Use slipway:${key}`;
export const MANAGED = "Remove it: Slipway sets it, and the cluster depends on its value";
const ENDS = "Remove it: the program would end at once";

/** Flags that a stack key sets, that the rest of the cluster is wired to, or with which a program does not serve. */
const TAKEN: Readonly<Record<string, string>> = {
  "admission-control": use("kubernetes.apiServer.admissionPlugins"),
  "enable-admission-plugins": use("kubernetes.apiServer.admissionPlugins"),
  "service-cluster-ip-range": use("kubernetes.serviceSubnet"),
  "service-node-port-range": use("kubernetes.nodePortRange"),
  "cluster-cidr": use("kubernetes.podSubnet"),
  "event-ttl": use("kubernetes.apiServer.eventTtl"),
  "audit-log-path": use("kubernetes.apiServer.audit.path"),
  "etcd-servers": use("etcd.external"),
  "secure-port": `${use("kubernetes.endpoint.port")} for the API; the other ports are fixed`,
  master: "Remove it: nothing listens on an insecure port, and each component has a kubeconfig",
  kubeconfig: MANAGED,
  "advertise-address": MANAGED,
  "client-ca-file": MANAGED,
  "etcd-prefix": MANAGED,
  "encryption-provider-config": use("kubernetes.apiServer.encryptionConfig"),
  "enable-bootstrap-token-auth": MANAGED,
  help: ENDS,
  "write-config-to": ENDS,
};

type Form = readonly [fits: (text: string) => boolean, fix: string];

/** Go also takes a whole number in base 2, 8 or 16, and with underscores in it. */
function whole(bits: number): Form {
  const fits = (text: string): boolean =>
    /^[-+]?([1-9](_?\d)*|0o?(_?[0-7])+|0|0b(_?[01])+|0x(_?[\da-f])+)$/i.test(text) &&
    Number(text.replace(/[-+_]/g, "").replace(/^0(?=\d)/, "0o")) < 2 ** (bits - 1) + Number(text.startsWith("-"));
  return [fits, `Use a whole number of at most ${bits} bits`];
}

const decimal: Form = [(text) => DECIMAL.test(text), DECIMAL_FIX];

/** By the names that `--help` gives to types. The other types take any text, or only the program can judge them. */
const FORMS: Readonly<Record<string, Form>> = {
  bool: [(text) => goBoolean(text) !== undefined, "Use true or false"],
  int: whole(64),
  int32: whole(32),
  Level: [(text) => /^\d{1,9}$/.test(text), "Use a whole number from 0, as in 2"],
  float: decimal,
  float32: decimal,
  duration: [(text) => DURATION.test(text), DURATION_FIX],
  quantity: [(text) => QUANTITY.test(text), QUANTITY_FIX],
  ip: [(text) => text === "" || isIP(text) !== 0, "Use an IP address"],
};

function upstreamProblems(
  where: string,
  component: Component,
  flag: string,
  flags: Flags,
  release: Release,
): Problem[] {
  const [program, values] = [PROGRAMS[component], [flags[flag] ?? ""].flat()];
  const value = values.join(",");
  if (flag === "feature-gates") {
    return gateFlagProblems(value, { where, program, release, isEmulatingOlder: Boolean(flags["emulated-version"]) });
  }
  const types = listsOf(release.minor).flags?.[component];
  if (types === undefined) return [];
  const type = types.get(flag);
  if (type === undefined) {
    return unknownName(where, `${program} flag`, flag, release, (lists) => lists.flags?.[component].keys() ?? []);
  }
  if (values.length > 1 && (type === "string" || type in FORMS))
    return [{ where, what: `it is a list, but ${program} would keep only its last value`, fix: "Give one value" }];
  const [fits, fix = ""] = FORMS[type] ?? [];
  return fits && !fits(value) ? [{ where, what: `${shown(value, [])} is not valid`, fix }] : [];
}

export function flagProblems(cluster: Cluster): Problem[] {
  const { version } = cluster.kubernetes;
  const release = releaseOf(cluster);
  return COMPONENTS.flatMap((component) => {
    const { extraArgs } = cluster.kubernetes[component];
    return Object.keys(extraArgs).flatMap((flag): Problem[] => {
      const where = `slipway:kubernetes.${component}.extraArgs.${flag}`;
      const dropped = DROPPED.find(({ flags, of }) => flags.includes(flag) && of.includes(component));
      if (dropped && (version === "" || gte(version, `${dropped.since}.0-0`))) {
        return [{ where, what: `Kubernetes dropped --${flag} in ${dropped.since}`, fix: dropped.fix }];
      }
      const fix = Object.hasOwn(TAKEN, flag) ? TAKEN[flag] : undefined;
      if (fix !== undefined) return [{ where, what: `--${flag} cannot be set here`, fix }];
      return release ? upstreamProblems(where, component, flag, extraArgs, release) : [];
    });
  });
}

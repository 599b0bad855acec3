/** Reads `kubelet.config` and `kubeProxy.config` by upstream's types, since both programs exit on a wrong type and ignore an unknown field. */
import type { Cluster, Settings } from "./cluster";
import { gateProblems } from "./feature-gates";
import { MANAGED, use } from "./flags";
import { DECIMAL, DECIMAL_FIX, DURATION, DURATION_FIX, QUANTITY, QUANTITY_FIX } from "./go-values";
import { isMapping } from "./overlay";
import { shown } from "./parse";
import { keyName, type Path, type Problem } from "./problems";
import type { StackKeys } from "./schema";
import { listsOf, releaseOf, unknownName, type FieldType, type Release } from "./upstream";
import * as is from "./values";

function integer(least: number, most: number): is.Value<number> {
  return is.scalar(`Use a whole number from ${least} to ${most}`, (text) => {
    // Pulumi reads an unquoted 1_000 as a number.
    const value = /^[-+]?\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : NaN;
    return value >= least && value <= most ? value : undefined;
  });
}

function spaceless(fix: string, read: (text: string) => string | undefined): is.Value<string> {
  return is.scalar(fix, (text) => read(text.replaceAll(" ", "")));
}

const int64 = integer(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
const float = is.scalar(DECIMAL_FIX, (text) =>
  DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined,
);
const duration = spaceless(DURATION_FIX, (text) => DURATION.exec(text.toLowerCase())?.[0]);

const READERS: Readonly<Record<string, is.Value<unknown>>> = {
  bool: is.yesOrNo,
  string: is.line,
  int32: integer(-(2 ** 31), 2 ** 31 - 1),
  uint32: integer(0, 2 ** 32 - 1),
  int64,
  float32: float,
  float64: float,
  // A kubelet deletes no pod until it has read every source of pods, which it never does with a URL that is none.
  url: is.scalar("Use a URL that starts with http:// or https://", (text) =>
    text === "" || (/^https?:\/\//i.test(text) && URL.canParse(text)) ? text : undefined,
  ),
  duration,
  durationOrNanoseconds: is.scalar(DURATION_FIX, (text) => int64.safeParse(text).data ?? duration.safeParse(text).data),
  quantity: spaceless(QUANTITY_FIX, (text) => QUANTITY.exec(text)?.[0]),
  quantityOrShare: spaceless(`${QUANTITY_FIX}, or a share as in 10%`, (text) =>
    (text.endsWith("%") ? DECIMAL.test(text.slice(0, -1)) : QUANTITY.test(text)) ? text : undefined,
  ),
};

/** Upstream's types call these fields' values text, but the kubelet parses them as it starts. */
const PARSED_TEXT = new Map([
  ["staticPodURL", "url"],
  ["kubeReserved", "quantity"],
  ["systemReserved", "quantity"],
  ["containerLogMaxSize", "quantity"],
  ["evictionHard", "quantityOrShare"],
  ["evictionSoft", "quantityOrShare"],
  ["evictionMinimumReclaim", "quantityOrShare"],
  ["evictionSoftGracePeriod", "duration"],
]);

function typeBelow(type: FieldType | undefined, step: PropertyKey): FieldType | undefined {
  if (Array.isArray(type)) return type[0] as FieldType;
  const fields = new Map(typeof type === "object" ? Object.entries<FieldType>(type) : []);
  return fields.get(String(step)) ?? fields.get("*");
}

/** Reads the config that is at this key. What it refuses is left out, and added to the problems. */
function readConfig(
  of: "kubelet" | "kubeProxy",
  given: Settings,
  key: Path,
  release: Release,
  problems: Problem[],
): Settings {
  const program = of === "kubelet" ? of : "kube-proxy";
  const invalid = (value: unknown, path: Path, fix: string): undefined =>
    void problems.push({ where: keyName([...key, ...path]), what: `${shown(value, key)} is not valid`, fix });

  function readField(name: string, value: unknown, parent: FieldType, path: Path): unknown {
    const type = typeBelow(parent, name);
    if (type !== undefined) return read(value, type, [...path, name]);
    const found = unknownName(keyName([...key, ...path, name]), `${program} field`, name, release, (lists) =>
      Object.keys(path.reduce<FieldType | undefined>(typeBelow, lists[of]) ?? {}),
    );
    problems.push(...found);
    return found.length > 0 ? undefined : value;
  }

  function read(value: unknown, type: FieldType, path: Path): unknown {
    if (typeof type === "string") {
      const reader = READERS[PARSED_TEXT.get(String(path[0])) ?? type];
      if (reader === undefined) throw new RangeError(`Slipway cannot read the type ${type} of ${path.join(".")}`);
      const { data, error } = reader.safeParse(value);
      return error ? invalid(value, path, error.issues[0]?.message ?? "") : data;
    }
    if (Array.isArray(type)) {
      const items: unknown[] = Array.isArray(value) ? value : [value];
      return items.map((item, index) => read(item, type[0] as FieldType, [...path, index]));
    }
    if (!isMapping(value)) return invalid(value, path, "Write a mapping");
    const fields = Object.entries(value).map(([name, item]) => [name, readField(name, item, type, path)]);
    return Object.fromEntries(fields.filter(([, item]) => item !== undefined));
  }

  if (Object.keys(given).length === 0) return given;
  const config = read(given, listsOf(release.minor)[of], []) as Settings;
  for (const [name, isOn] of Object.entries<boolean>((config.featureGates ?? {}) as Record<string, boolean>)) {
    const where = keyName([...key, "featureGates", name]);
    problems.push(...gateProblems(name, isOn, { where, program, release }));
  }
  return config;
}

/** Reads the stack's config and each host's before they are laid over each other, so that a problem names its own key. */
export function withUpstreamTypes(keys: StackKeys): { keys: StackKeys; problems: Problem[] } {
  const release = releaseOf(keys);
  const problems: Problem[] = [];
  if (release === undefined) return { keys, problems };
  const typed = <Owner extends Pick<StackKeys["kubernetes"], "kubelet">>(owner: Owner, ...key: string[]): Owner => ({
    ...owner,
    kubelet: {
      ...owner.kubelet,
      config: readConfig("kubelet", owner.kubelet.config, [...key, "kubelet", "config"], release, problems),
    },
  });
  const { kubeProxy } = keys.kubernetes;
  const config = readConfig("kubeProxy", kubeProxy.config, ["kubernetes", "kubeProxy", "config"], release, problems);
  const kubernetes = { ...typed(keys.kubernetes, "kubernetes"), kubeProxy: { ...kubeProxy, config } };
  const hosts = Object.entries(keys.hosts).map(([name, host]) => [name, typed(host, "hosts", name)] as const);
  return { keys: { ...keys, kubernetes, hosts: Object.fromEntries(hosts) }, problems };
}

/** KubeletConfiguration fields that the rest of the cluster is wired to. */
const KUBELET_FIELDS = new Map([
  ["clusterDomain", use("kubernetes.dns.domain")],
  ...[
    "apiVersion",
    "kind",
    "cgroupDriver",
    "containerRuntimeEndpoint",
    "serverTLSBootstrap",
    "staticPodPath",
    "port",
    "healthzPort",
  ].map((field): [string, string] => [field, MANAGED]),
  ["registerWithTaints", use("hosts.NAME.taints")],
]);

export function kubeletProblems(cluster: Cluster): Problem[] {
  const fields = new Set(cluster.hosts.flatMap((host) => Object.keys(host.kubeletConfig)));
  return [...KUBELET_FIELDS]
    .filter(([field]) => fields.has(field))
    .map(([field, fix]) => ({ where: `kubelet.config.${field}`, what: "this field cannot be set here", fix }));
}

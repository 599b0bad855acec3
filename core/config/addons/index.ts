/** The table of add-ons, which the schema, the checks, the plan, bundles, `verify` and `status` all read. */
import type { Cluster, Settings, Text } from "../cluster";
import { overlay } from "../overlay";
import type { Addon } from "./addon";
import { access } from "./access";
import { exposedMetrics } from "./exposed-metrics";
import { runtimeClasses } from "./runtime-classes";
import { calico } from "./calico";
import { coredns } from "./coredns";
import { gatewayApi } from "./gateway-api";
import { ingress } from "./ingress";
import { loadBalancer } from "./load-balancer";
import { metrics } from "./metrics";
import { networkPolicy, policyWarning } from "./network-policy";
import type { Switch } from "./settings";
import { storage } from "./storage";
import { workloadsIn, type Workload } from "./workloads";

/** Each comes after those whose objects it needs, and is removed before them. */
export const ADDONS: readonly Addon[] = [
  calico,
  coredns,
  networkPolicy,
  policyWarning,
  metrics,
  storage,
  loadBalancer,
  gatewayApi,
  ingress,
  runtimeClasses,
  exposedMetrics,
  access,
];

export interface AddonVersions {
  readonly coredns: string;
  readonly calico: string;
  /** Those of `slipway:addons` that are on, by name. A cluster from before there were any has none. */
  readonly addons?: Text;
}

export interface VersionedAddon {
  readonly addon: Addon;
  readonly version: string;
}

export const stepNameOf = ({ name, step = `addon-${name}` }: Addon): string => step;

/** Whether a running cluster can do without it, as it cannot without CoreDNS and Calico. */
export const isOptional = ({ version }: Addon): boolean => typeof version !== "string";

export const versionIn = (versions: AddonVersions | undefined, { name, version }: Addon): string | undefined =>
  typeof version === "string" ? versions?.[version] : versions?.addons?.[name];

/** Decides which add-ons are on. Each keeps the version that it runs, unless the stack file names one. */
export function addonVersionsOf(cluster: Cluster, running?: AddonVersions): Text {
  const entries = ADDONS.flatMap((addon) => {
    const [{ name, version }, was] = [addon, versionIn(running, addon)];
    if (typeof version === "string" || !addon.isOn(cluster, running === undefined || was !== undefined)) return [];
    return [[name, switchOf(cluster, addon).version ?? was ?? version.default] as const];
  });
  return Object.fromEntries(entries);
}

/** Those that are on, in the table's order. */
export function addonsOf(plan: { readonly cluster: Cluster; readonly versions: AddonVersions }): VersionedAddon[] {
  return ADDONS.flatMap((addon) => {
    const version = versionIn(plan.versions, addon);
    return version !== undefined && (isOptional(addon) || addon.isOn(plan.cluster, true)) ? { addon, version } : [];
  });
}

/** Those that bring a program or a manifest which the cluster does not have yet. */
export function newAddons(plan: Parameters<typeof addonsOf>[0], running?: AddonVersions): VersionedAddon[] {
  const isNew = (addon: Addon): boolean => isOptional(addon) && versionIn(running, addon) === undefined;
  return addonsOf(plan).filter(({ addon }) => isNew(addon) && (addon.images ?? addon.manifests) !== undefined);
}

/** For what must be known before the record is, such as ports. An add-on that is on only for new clusters counts as on. */
export const switchedOn = (cluster: Cluster): Addon[] => ADDONS.filter((addon) => addon.isOn(cluster, true));

/** What the stack file says under the add-on's key. */
export function switchOf(cluster: Cluster, { key }: Addon): Switch {
  return key.split(".").reduce((at, name) => (at[name] ?? {}) as Settings, { addons: cluster.addons } as Settings);
}

/** The cluster as if its stack file had these settings under the add-on's key too. */
export function withSwitch(cluster: Cluster, { key }: Addon, settings: Switch): Cluster {
  const nested = key.split(".").reduceRight((inner, name) => ({ [name]: inner }), settings as object);
  return { ...cluster, ...overlay({ addons: cluster.addons }, nested as Settings) };
}

export function workloadsOf(cluster: Cluster, { addon, version }: VersionedAddon): Workload[] {
  return workloadsIn([addon.patches, addon.objects].flatMap((render) => render?.(cluster, version) ?? []));
}

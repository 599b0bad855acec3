/** What runs on top of a cluster, whoever built it. */
import * as pulumi from "@pulumi/pulumi";
import {
  ImageRegistry,
  Modules,
  checkModules,
  prepareModules,
  type KubeCluster,
  type PreparedModules,
} from "../components";
import type { Bundle } from "../core/supply/bundle";
import type { Applications } from "../core/config";
import type { SiteRecord } from "../core/plan";
import { placeRegistry, type RegistryNode, type RegistryPlace } from "../core/plan/registry";
import { warn } from "./site";

export interface PreparedApplications extends Pick<Applications, "registry"> {
  readonly place?: RegistryPlace;
  readonly prepared?: PreparedModules;
  readonly bundle?: Bundle;
  readonly probes: boolean;
  readonly record?: SiteRecord["applications"];
}

export interface ApplicationOutputs {
  readonly registry?: { readonly address: string; readonly ca: pulumi.Output<string | undefined> };
  readonly modules?: readonly string[];
}

interface Destination {
  readonly nodes: readonly RegistryNode[];
  readonly kubernetesVersion: string;
  readonly bundle?: Bundle;
  readonly last?: SiteRecord;
}

/** Reads the modules and their images, so that a mistake in them is refused before anything changes. */
export async function prepareApplications(
  { registry, modules }: Applications,
  { nodes, kubernetesVersion, bundle, last }: Destination,
): Promise<PreparedApplications> {
  const was = last?.applications;
  const place = registry && placeRegistry(registry, nodes, was?.registryNode);
  warn(place?.warnings ?? []);
  const prepared = modules && (await prepareModules(modules, { registry: place?.address, kubernetesVersion }, bundle));
  const names = prepared?.modules.map(({ name }) => name) ?? [];
  const services = Object.values(modules?.serviceDependencies ?? {});
  // A database that is down must not block a run that installs nothing new.
  const probes =
    names.some((name) => !was?.modules?.includes(name)) || services.some((each) => !was?.services?.includes(each));
  const record = (registry ?? modules) && { registryNode: place?.node, modules: names, services };
  return { registry, place, prepared, bundle, probes, record };
}

export function registryOf(
  name: string,
  { registry, place, bundle }: PreparedApplications,
  opts?: pulumi.ComponentResourceOptions,
): ImageRegistry | undefined {
  return registry && place && new ImageRegistry(name, { registry, place, bundle: bundle?.folder }, opts);
}

interface Site {
  readonly cluster: KubeCluster;
  readonly registry?: ImageRegistry;
  /** Slipway's own nodes trust the registry already. Those of an external cluster are told by a pod. */
  readonly areNodesOurs?: boolean;
  readonly opts?: pulumi.ComponentResourceOptions;
}

export async function installApplications(
  name: string,
  { prepared, probes }: PreparedApplications,
  { cluster, registry, areNodesOurs, opts }: Site,
): Promise<{ done: pulumi.Resource[]; outputs: ApplicationOutputs }> {
  if (prepared) await checkModules(cluster, prepared, registry?.login);
  await registry?.check(prepared?.images ?? []);
  const serving =
    (await registry?.run(cluster, areNodesOurs ? undefined : { image: prepared?.settings.probeImage })) ?? [];
  const pushed = (await registry?.push(prepared?.images ?? [], serving)) ?? [];
  const after = [...serving, ...pushed];
  const modules = prepared && new Modules(name, { cluster, prepared, registry: registry?.login, probes, after }, opts);
  return {
    done: (await modules?.done) ?? after,
    outputs: {
      ...(registry && { registry: { address: registry.login.address, ca: registry.ca } }),
      ...(prepared && { modules: prepared.modules.map((module) => module.name) }),
    },
  };
}

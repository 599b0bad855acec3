/** Turns a module's chart and manifests into objects, with no cluster. */
import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Refusal, messageOf, refuse, type Settings, type Text } from "../../../core/config";
import { readText } from "../../../core/config/files";
import { isMapping, overlay } from "../../../core/config/overlay";
import { MAKE_AGAIN } from "../../../core/supply/bundle/lock";
import { withSpace } from "../../../core/supply/images/layout";
import type { KubeObject } from "../cluster/object";
import { sha256 } from "../../../core/steps/spec";
import { runTool } from "../../../core/supply/tools";
import { documentsOf, type Module, type RemoteChart } from "./catalog";
import { altered, refuseRandomFields, withSecretFields } from "./secret-values";

export const PULL_SECRET = "slipway-registry";

export interface Surroundings {
  /** The registry's address. */
  readonly registry?: string;
  readonly ingressDomainSuffix?: string;
  readonly kubernetesVersion?: string;
  readonly bundle?: string;
}

export const chartPath = ({ repository, name, version }: RemoteChart): string =>
  `charts/${name}-${version}-${sha256(repository).slice(0, 8)}.tgz`;

export async function pullChart(
  { repository, name, version }: RemoteChart,
  target: string,
  scratch: string,
  bundle?: string,
): Promise<void> {
  const source = repository.startsWith("oci:") ? [`${repository}/${name}`] : [name, `--repo=${repository}`];
  await runTool("helm", ["pull", ...source, `--version=${version}`, `--destination=${scratch}`], { bundle });
  renameSync(join(scratch, readdirSync(scratch).find((file) => file.endsWith(".tgz")) ?? ""), target);
}

/** Works on parsed values, so that no text that is put in can become YAML. */
function filledIn(value: unknown, variables: Partial<Text>, where: string): unknown {
  if (Array.isArray(value)) return value.map((item) => filledIn(item, variables, where));
  if (isMapping(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, filledIn(item, variables, where)]));
  if (typeof value !== "string") return value;
  return value.replace(/\$\{(SLIPWAY_\w+)\}/g, (whole, name: string) => {
    const known = Object.keys(variables).filter((key) => variables[key] !== undefined);
    return (
      variables[name] ??
      refuse(where, `this stack gives no ${whole}`, `Set its stack key, or use one of ${known.join(", ")}`)
    );
  });
}

function objectsOf(documents: readonly unknown[], where: string): KubeObject[] {
  return (documents as Partial<KubeObject>[]).flatMap((document, index) => {
    if (document.kind?.endsWith?.("List") && Array.isArray(document.items)) return objectsOf(document.items, where);
    if ([document.apiVersion, document.kind, document.metadata?.name].every((each) => typeof each === "string"))
      return [document as KubeObject];
    return refuse(
      where,
      `its document ${index + 1} is no Kubernetes object`,
      "Give it an apiVersion, a kind and a metadata.name",
    );
  });
}

/** The hooks of an install are ordinary objects here. The others would run at the wrong time. */
const isInstalled = ({ metadata }: KubeObject): boolean =>
  /install/.test(metadata.annotations?.["helm.sh/hook"] ?? "install");

/** Gives the work the path of the chart's folder or file. */
async function withChart<T>(
  chart: string | RemoteChart,
  bundle: string | undefined,
  work: (path: string) => Promise<T>,
): Promise<T> {
  if (typeof chart === "string") return work(chart);
  if (bundle !== undefined) {
    const path = join(bundle, chartPath(chart));
    return existsSync(path)
      ? work(path)
      : refuse("slipway:downloads.bundle", `it lacks the chart ${chart.name} ${chart.version}`, MAKE_AGAIN);
  }
  return withSpace(async (folder) => {
    await pullChart(chart, join(folder, "chart"), folder);
    return work(join(folder, "chart"));
  });
}

async function chartObjects(
  module: Module,
  path: string,
  values: Settings,
  { kubernetesVersion, bundle }: Surroundings,
): Promise<KubeObject[]> {
  const { name, secretValues } = module;
  const where = `the chart of ${module.folder}`;
  const flags = [
    `--namespace=${module.namespace}`,
    "--include-crds",
    "--values=-",
    ...(kubernetesVersion ? [`--kube-version=${kubernetesVersion}`] : []),
  ];
  const render = async (secrets: unknown = {}): Promise<KubeObject[]> => {
    const input = JSON.stringify(overlay(values, secrets as Settings));
    const text = await runTool("helm", ["template", ...flags, "--", name, path], { bundle, input });
    return objectsOf(documentsOf(text, where), where).filter(isInstalled);
  };
  const objects = await render(secretValues);
  refuseRandomFields(objects, await render(secretValues), name);
  if (secretValues === undefined) return objects;
  return withSecretFields(objects, await render(altered(secretValues)).catch(() => undefined), name);
}

export async function renderModule(module: Module, surroundings: Surroundings): Promise<KubeObject[]> {
  const { registry, ingressDomainSuffix } = surroundings;
  const variables = {
    SLIPWAY_NAMESPACE: module.namespace,
    SLIPWAY_REGISTRY: registry,
    SLIPWAY_INGRESS_DOMAIN_SUFFIX: ingressDomainSuffix,
  };
  const plain = module.manifests.flatMap((file) =>
    objectsOf(filledIn(documentsOf(readText(file), file), variables, file) as unknown[], file),
  );
  if (module.chart === undefined) return plain;

  const where = `the chart of ${module.folder}`;
  const slipway = { registry, ingressDomainSuffix, pullSecret: registry && PULL_SECRET };
  const values = overlay({ global: { slipway } }, filledIn(module.values, variables, where) as Text);
  const objects = await withChart(module.chart, surroundings.bundle, (path) =>
    chartObjects(module, path, values, surroundings),
  ).catch((error: unknown) => {
    if (error instanceof Refusal) throw error;
    return refuse(where, `Helm cannot render it (${messageOf(error)})`, "Correct the chart, or its values");
  });
  return [...objects, ...plain];
}

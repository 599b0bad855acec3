/** Reads the folders under `modules.directory`. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { LineCounter, parseAllDocuments } from "yaml";
import { Refusal, refuse, type ModuleSettings, type Settings } from "../../../core/config";
import { imageName } from "../../../core/config/applications";
import { readText } from "../../../core/config/files";
import { isMapping } from "../../../core/config/overlay";
import { parseWith } from "../../../core/config/parse";
import { section } from "../../../core/config/sections";
import * as is from "../../../core/config/values";
import { installOrder, type Dependent } from "../../../core/plan/modules";

export interface RemoteChart {
  readonly repository: string;
  readonly name: string;
  readonly version: string;
}

export interface Module extends Dependent {
  readonly folder: string;
  readonly namespace: string;
  /** A chart's folder or file, or where to get it. */
  readonly chart?: string | RemoteChart;
  readonly values: unknown;
  readonly secretValues?: Settings;
  readonly manifests: readonly string[];
  /** The files and folders under `images`. */
  readonly archives: readonly string[];
  /** Names that no pod's spec gives, such as those that an operator starts. */
  readonly images: readonly string[];
}

const moduleSchema = section({
  dependsOn: is.list(is.dnsLabel).default([]),
  namespace: is.dnsLabel.optional(),
  images: is.list(imageName).default([]),
  chart: section({
    repository: is.url(["https", "http", "oci"]).optional(),
    name: is.matching(/^\w[\w.-]*$/, "Use the chart's name").optional(),
    version: is.matching(/^v?\d+\.\d+\.\d+[\w.+-]*$/, "Give one exact version, as in 1.2.3").optional(),
  }).optional(),
});

/** As Kubernetes reads them, but for dates, which stay text. */
export function documentsOf(text: string, where: string): unknown[] {
  const lineCounter = new LineCounter();
  const customTags = <T>(tags: T[]): T[] => tags.filter((tag) => !/timestamp|TIME/.test(JSON.stringify(tag)));
  const options = { version: "1.1", lineCounter, prettyErrors: false, uniqueKeys: false, customTags } as const;
  return parseAllDocuments(text.replace(/\r\n?/g, "\n"), options).flatMap((document) => {
    const [error] = document.errors;
    if (error)
      refuse(
        `${where}:${lineCounter.linePos(error.pos[0]).line}`,
        error.message.split(": ")[0] ?? "",
        "Correct the YAML there",
      );
    return [document.toJS() as unknown].filter((content) => content !== null);
  });
}

const visibleIn = (folder: string): string[] =>
  existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => !name.startsWith("."))
        .sort()
    : [];

const isYaml = (name: string): boolean => /\.(ya?ml|json)$/i.test(name);

function readModule(directory: string, given: string, settings: ModuleSettings): Module {
  const folder = relative(".", join(directory, given));
  const name =
    is.dnsLabel.safeParse(given).data ??
    refuse(folder, "it cannot be a module's name", "Use letters, digits and hyphens");
  const files = visibleIn(folder);
  const [own, valuesFile] = [/^module\.ya?ml$/i, /^values\.ya?ml$/i].map((pattern) =>
    files.find((file) => pattern.test(file)),
  );
  const read = (file?: string): unknown =>
    (file && documentsOf(readText(join(folder, file)), join(folder, file))[0]) ?? {};

  const where = join(folder, own ?? "module.yaml");
  if (!isMapping(read(own))) refuse(where, "it is no mapping", "Write its keys one per line, as in dependsOn: [base]");
  const { keys, problems } = parseWith(moduleSchema, read(own));
  if (problems.length > 0)
    throw new Refusal(problems.map((each) => ({ ...each, where: each.where.replace("slipway:", `${where}: `) })));
  const { repository, name: chartName, version } = keys.chart ?? {};
  const remote = repository && chartName && version ? { repository, name: chartName, version } : undefined;
  if (keys.chart && !remote) refuse(`${where}: chart`, "it is incomplete", "Give repository, name and version");

  const isChart = files.includes("Chart.yaml");
  const local = isChart ? folder : files.includes("chart") ? join(folder, "chart") : undefined;
  if (local && remote) refuse(folder, "it has a chart of its own, and names a remote one", "Keep one");
  const loose = isChart ? [] : files.filter((file) => isYaml(file) && file !== own && file !== valuesFile);
  const filed = files.includes("manifests")
    ? readdirSync(join(folder, "manifests"), { recursive: true, encoding: "utf8" })
    : [];
  const manifests = [
    ...loose,
    ...filed
      .filter(isYaml)
      .sort()
      .map((file) => join("manifests", file)),
  ];
  const archives = visibleIn(join(folder, "images")).filter((file) => !/\.(md|txt)$/i.test(file));
  if (!local && !remote && manifests.length + archives.length + keys.images.length + keys.dependsOn.length === 0) {
    refuse(folder, "it has no chart, manifest or image", "Add one, or move the folder away");
  }
  return {
    ...{ ...keys, name, folder, chart: local ?? remote, values: read(valuesFile) },
    secretValues: settings.secretValues[name],
    namespace: keys.namespace ?? settings.namespace,
    manifests: manifests.map((file) => join(folder, file)),
    archives: archives.map((file) => join(folder, "images", file)),
  };
}

/** Those that are to be installed, each after its dependencies. */
export function chosenModules(settings: ModuleSettings): Module[] {
  const { directory } = settings;
  if (!existsSync(directory))
    refuse("slipway:modules.directory", `there is no folder ${directory}`, "Make it, with a folder for each module");
  const modules = visibleIn(directory)
    .filter((name) => statSync(join(directory, name)).isDirectory())
    .map((name) => readModule(directory, name, settings));
  const charts = modules.flatMap(({ name, chart }) => (chart ? name : []));
  const stray = Object.keys(settings.secretValues).find((name) => !charts.includes(name));
  if (stray !== undefined) {
    refuse(
      `slipway:modules.secretValues.${stray}`,
      "no module of that name has a chart",
      `Use one of ${charts.join(", ")}, or remove it`,
    );
  }
  return installOrder(modules, settings.install);
}

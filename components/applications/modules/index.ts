import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../../core/config";
import { dockerConfig, type RegistryAccess } from "../../../core/supply/images/crane";
import type { KubeCluster } from "../cluster";
import { leftAfter, type KubeApi } from "../cluster/api";
import { CRD, definitionOf, isWorkload } from "../cluster/kinds";
import { holds, type KubeObject } from "../cluster/object";
import { whenApplied } from "../../outputs";
import type { PreparedModules, RenderedModule } from "./prepare";
import { probeServices } from "./probe";
import { PULL_SECRET } from "./render";

export interface ModulesArgs {
  readonly cluster: KubeCluster;
  /** What `prepareModules` gives. */
  readonly prepared: PreparedModules;
  readonly registry?: Omit<RegistryAccess, "ca">;
  /** Whether `serviceDependencies` are tried in this run. They are by default. */
  readonly probes?: boolean;
  /** What brings the images. */
  readonly after?: readonly pulumi.CustomResource[];
}

type Resources = pulumi.CustomResource[];

const namespaceNamed = (name: string): KubeObject => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

/** The namespaces that the modules go into, and the registry's login in each. */
export function groundworkOf(
  { modules, settings }: PreparedModules,
  registry?: ModulesArgs["registry"],
): { wanted: string[]; namespaces: KubeObject[]; logins: KubeObject[] } {
  const objects = modules.flatMap((module) => module.objects);
  const own = new Map(objects.filter(({ kind }) => kind === "Namespace").map((each) => [each.metadata.name, each]));
  const wanted = [...new Set([settings.namespace, ...modules.map(({ namespace }) => namespace)])];
  const withPods = new Set([
    ...wanted,
    ...objects.filter(isWorkload).flatMap(({ metadata }) => metadata.namespace ?? []),
  ]);
  const login = (namespace: string): KubeObject[] =>
    registry === undefined
      ? []
      : [
          {
            ...{ apiVersion: "v1", kind: "Secret", metadata: { name: PULL_SECRET, namespace } },
            type: "kubernetes.io/dockerconfigjson",
            data: { ".dockerconfigjson": Buffer.from(dockerConfig(registry)).toString("base64") },
          },
        ];
  const missing = wanted.filter((name) => !own.has(name));
  return {
    wanted: settings.createNamespace ? [] : missing,
    namespaces: [...own.values(), ...(settings.createNamespace ? missing.map(namespaceNamed) : [])],
    logins: [...withPods].flatMap(login),
  };
}

/** Refuses what the cluster shows to be wrong, before anything of the modules is declared. */
export async function checkModules(
  cluster: KubeCluster,
  prepared: PreparedModules,
  registry?: ModulesArgs["registry"],
): Promise<void> {
  const [api, { wanted, logins }] = [await cluster.api(), groundworkOf(prepared, registry)];
  for (const name of wanted) {
    // An account that is confined to a namespace may not be allowed to ask.
    const isThere = await api?.find(namespaceNamed(name)).then(Boolean, () => true);
    if (isThere === false)
      refuse(
        "slipway:modules.namespace",
        `the cluster has no namespace ${name}`,
        "Make it, or set createNamespace: true",
      );
  }
  await cluster.refuseStrangers([...logins, ...prepared.modules.flatMap(({ objects }) => objects)]);
}

/** Applications from Helm charts and manifests. Each of their objects is a resource, so preview shows what changes in it. */
export class Modules extends pulumi.ComponentResource {
  /** Gives the last resources, once all are declared. */
  readonly done: Promise<Resources>;

  constructor(
    name: string,
    private readonly args: ModulesArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Modules", name, {}, opts);
    this.done = this.installAll();
  }

  /** Gives what the next stage waits for. */
  private stage(objects: readonly KubeObject[], dependsOn: Resources): Resources {
    const limit = `${this.args.prepared.settings.timeoutSeconds}s`;
    const options = { parent: this, dependsOn, customTimeouts: { create: limit, update: limit } };
    return objects.length > 0 ? objects.map((object) => this.args.cluster.install(object, options)) : dependsOn;
  }

  private async installAll(): Promise<Resources> {
    const { cluster, prepared, registry, probes = true, after = [] } = this.args;
    const { settings, modules } = prepared;
    const api = pulumi.runtime.isDryRun() ? undefined : await cluster.api();
    const { namespaces, logins } = groundworkOf(prepared, registry);
    const ground = [...new Set([...this.stage(logins, this.stage(namespaces, [...after])), ...after])];
    if (api && probes && Object.keys(settings.serviceDependencies).length > 0) {
      await whenApplied(ground);
      await probeServices(api, settings);
    }

    const definitions = modules.flatMap(({ objects }) => objects.filter(({ kind }) => kind === CRD));
    const defined = this.stage(definitions, ground);
    if (api && definitions.length > 0) {
      await whenApplied(defined);
      await this.awaitDefinitions(api, definitions);
    }

    const last = new Map<string, Resources>();
    for (const module of modules) {
      const dependencies = module.dependsOn.flatMap((name) => last.get(name) ?? []);
      last.set(module.name, this.installOne(module, dependencies.length > 0 ? [...new Set(dependencies)] : defined));
    }
    this.registerOutputs();
    return [...new Set([...defined, ...[...last.values()].flat()])];
  }

  /** Objects that the module's own workloads serve are made after those workloads, and deleted before them. */
  private installOne({ objects }: RenderedModule, after: Resources): Resources {
    const stageOf = (object: KubeObject): number | undefined => {
      if ([CRD, "Namespace"].includes(object.kind)) return undefined;
      if (isWorkload(object)) return /post-/.test(object.metadata.annotations?.["helm.sh/hook"] ?? "") ? 3 : 1;
      if (definitionOf(object, objects)) return 4;
      return /WebhookConfiguration$|^APIService$/.test(object.kind) ? 2 : 0;
    };
    return [0, 1, 2, 3, 4].reduce(
      (earlier, stage) =>
        this.stage(
          objects.filter((each) => stageOf(each) === stage),
          earlier,
        ),
      after,
    );
  }

  private async awaitDefinitions(api: KubeApi, definitions: readonly KubeObject[]): Promise<void> {
    const { crdTimeoutSeconds } = this.args.prepared.settings;
    const left = await leftAfter(crdTimeoutSeconds, async () => {
      const found = await Promise.all(definitions.map(async (each) => (await api.find(each)) ?? each));
      const cause = ({ metadata, status }: KubeObject): string =>
        `${metadata.name} (${status?.conditions?.find((each) => each.status === "False")?.message ?? "it has no status"})`;
      return (
        found
          .filter((each) => !holds(each, "Established"))
          .map(cause)
          .join(", ") || undefined
      );
    });
    if (left === undefined) return;
    const what = `after ${crdTimeoutSeconds} s these CRDs are not established, so nothing else of the modules was installed: ${left}`;
    refuse("slipway:modules", what, "Correct them, or raise crdTimeoutSeconds");
  }
}

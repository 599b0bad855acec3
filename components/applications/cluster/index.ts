import type { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import { messageOf, refuse, refuseIfAny, type Problem } from "../../../core/config";
import { resourceName } from "../../../core/plan/urn";
import { ifKnown } from "../../outputs";
import { aliasAmong, providerOf, type StoredResource } from "../../state";
import { KubeApi } from "./api";
import { holdsData, isWorkload } from "./kinds";
import { annotated, groupOf, identityOf, placeOf, type FieldPath, type KubeObject } from "./object";
import { COMPONENT, FIELD_MANAGER, storedAs, storedObjects } from "./stored";

export interface KubeClusterArgs {
  /** For a cluster that the stack builds, it must be unknown until that cluster exists, and wait for it in each run. */
  readonly kubeconfig: pulumi.Input<string>;
  readonly context?: string;
  /** While it stays the same, no change of the kubeconfig replaces an object. */
  readonly identifier?: string;
  /** Set if the stack builds the cluster: it goes only with it, and the objects then need no delete. */
  readonly builtWith?: pulumi.Resource;
}

export type ObjectOptions = pulumi.CustomResourceOptions & { readonly parent: pulumi.Resource };

const OWNER = "slipway/stack";
const ownName = (): string => `${pulumi.getProject()}/${pulumi.getStack()}`;
const API_VERSIONS = ["v1alpha1", "v1alpha2", "v1beta1", "v1beta2", "v1", "v2beta1", "v2beta2", "v2"];

const sdk = (): { Provider: typeof Provider } =>
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only a stack that uses it pays for loading it.
  require("@pulumi/kubernetes/provider") as { Provider: typeof Provider };

/** One class serves every kind, so none of the SDK's generated ones is loaded. */
class KubeResource extends pulumi.CustomResource {}

function withSecrets(value: unknown, paths: readonly FieldPath[]): unknown {
  if (paths.some((path) => path.length === 0)) return pulumi.secret(value);
  if (paths.length === 0 || typeof value !== "object" || value === null) return value;
  const below = (key: string): FieldPath[] => paths.flatMap(([first, ...rest]) => (first === key ? [rest] : []));
  return Array.isArray(value)
    ? value.map((item, index) => withSecrets(item, below(String(index))))
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withSecrets(item, below(key))]));
}

/** A running cluster, and the one way in which an object in it becomes a resource. */
export class KubeCluster extends pulumi.ComponentResource {
  private readonly provider: Provider;
  private readonly formerProvider: pulumi.Output<pulumi.URN | pulumi.Alias>;
  private opened?: Promise<KubeApi | undefined>;

  constructor(
    private readonly prefix: string,
    private readonly args: KubeClusterArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super(COMPONENT, prefix, {}, opts);
    const { kubeconfig, context, identifier } = args;
    const settings = {
      context,
      clusterIdentifier: identifier,
      enableConfigMapMutable: true,
      enableSecretMutable: true,
      // What was retained, or made by a run that was killed, is taken back. `refuseStrangers` guards all else.
      upsertExistingObjects: true,
    };
    // Pulumi replaces every object whose provider is a new one.
    const urn = pulumi.createUrn(`${prefix}-kubernetes`, "pulumi:providers:kubernetes", this);
    this.formerProvider = urn.apply((own) => this.findProvider(own));
    this.provider = new (sdk().Provider)(
      `${prefix}-kubernetes`,
      { ...settings, kubeconfig: pulumi.secret(kubeconfig) },
      { parent: this, aliases: [this.formerProvider] },
    );
    this.registerOutputs();
  }

  /** Gives nothing in the preview of a cluster that the stack has yet to build or repair. */
  api(): Promise<KubeApi | undefined> {
    const open = async (): Promise<KubeApi | undefined> => {
      const { kubeconfig, context, builtWith } = this.args;
      const known = await ifKnown(pulumi.output(kubeconfig));
      if (known === undefined) return undefined;
      const api = await KubeApi.open(known, context);
      if (builtWith === undefined) return api;
      const fault = await api.send("GET", "/version").then(() => undefined, messageOf);
      if (fault === undefined) return api;
      const fix = "Run pulumi up from a machine that reaches the API: SSH alone does not carry applications";
      return pulumi.runtime.isDryRun() ? undefined : refuse("the cluster's API", fault, fix);
    };
    return (this.opened ??= open());
  }

  object(
    name: string,
    { secretFields = [], ...object }: KubeObject<unknown>,
    opts: ObjectOptions,
    suffix = "",
  ): pulumi.CustomResource {
    const { apiVersion, kind } = object;
    const type = `kubernetes:${apiVersion.includes("/") ? "" : "core/"}${apiVersion}:${kind}${suffix}`;
    const secrets = kind === "Secret" ? ["data", "stringData"].filter((key) => key in object) : [];
    const inputs = withSecrets(object, [...secrets.map((key) => [key]), ...secretFields]) as pulumi.Inputs;
    const formerUrn = async (provider: pulumi.URN | pulumi.Alias): Promise<pulumi.URN | pulumi.Alias> =>
      aliasAmong((await storedAs(object)).flatMap((each) => (providerOf(each) === provider ? each.urn : [])));
    // One that is retained loses nothing by a delete, and two components may share it, as they do a namespace.
    const former = opts.retainOnDelete ? [] : [this.formerProvider.apply(formerUrn)];
    return new KubeResource(type, name, inputs, {
      provider: this.provider,
      deletedWith: this.args.builtWith,
      additionalSecretOutputs: kind === "Secret" ? ["data", "stringData"] : [],
      ...opts,
      aliases: [...(opts.aliases ?? []), ...former],
    });
  }

  /** A program may serve several clusters. One that it builds is known by its identity, and any other by its objects' UIDs. */
  private async findProvider(own: pulumi.URN): Promise<pulumi.URN | pulumi.Alias> {
    const [stored, limit] = [await storedObjects(), pLimit(16)];
    if (stored.some((each) => providerOf(each) === own)) return own;
    const builtWith = this.args.builtWith && (await ifKnown(this.args.builtWith.urn));
    const isHere = async ({ deletedWith, inputs, outputs }: StoredResource): Promise<boolean> => {
      if (builtWith) return resourceName(deletedWith) === resourceName(builtWith);
      const found = await (await this.api())?.find(inputs as KubeObject).catch(() => undefined);
      return found !== undefined && found.metadata.uid === (outputs as KubeObject).metadata.uid;
    };
    const here = await Promise.all(stored.map((each) => limit(isHere, each)));
    return aliasAmong(stored.filter((_, index) => here[index]).map(providerOf));
  }

  /** To install over an object would be to take it over, and a destroy would then delete it. */
  async refuseStrangers(objects: readonly KubeObject[]): Promise<void> {
    const [api, limit] = [await this.api(), pLimit(16)];
    const check = async (object: KubeObject): Promise<Problem[]> => {
      const found = object.kind === "Namespace" ? undefined : await api?.find(object);
      if (found === undefined || found.metadata.annotations?.[OWNER] === ownName()) return [];
      const fix = `Rename one of the two, or hand it over with the annotation ${OWNER}=${ownName()}`;
      return [{ where: identityOf(object), what: "the cluster has it already, and it is not this stack's", fix }];
    };
    refuseIfAny((await Promise.all(objects.map((object) => limit(check, object)))).flat());
  }

  /**
   * An object that the stack owns. It is named after itself alone, so that no move within the stack deletes it.
   * Pulumi waits only for workloads. A Service or a claim becomes ready only with its pods, which may be declared after it.
   */
  install({ otherPlace, ...object }: KubeObject, opts: ObjectOptions): pulumi.CustomResource {
    const name = `${this.prefix}-${placeOf(object)}`;
    const options = { retainOnDelete: holdsData(object), ...opts };
    if (object.kind === "Namespace") return this.patch(name, "slipway", object, options);
    const others = API_VERSIONS.map((version) => `${groupOf(object)}/${version}`).filter(
      (each) => each !== object.apiVersion && object.apiVersion !== "v1",
    );
    const types = others.map((each) => ({ type: `kubernetes:${each}:${object.kind}` }));
    // An earlier run may have taken the kind for one of the other scope, and so have named the resource otherwise.
    const renamed = otherPlace ? [{}, ...types].map((type) => ({ ...type, name: `${this.prefix}-${otherPlace}` })) : [];
    // The provider replaces an object whose namespace changes, so such a one stays where it was made.
    const ignoreChanges = [...(opts.ignoreChanges ?? []), ...(otherPlace ? ["metadata.namespace"] : [])];
    const waits = isWorkload(object) || object.metadata.annotations?.["pulumi.com/waitFor"] !== undefined;
    const own = {
      [OWNER]: ownName(),
      "pulumi.com/patchForce": "true",
      ...(!waits && { "pulumi.com/skipAwait": "true" }),
    };
    return this.object(name, annotated(object, own), { ...options, aliases: [...types, ...renamed], ignoreChanges });
  }

  /** Sets some fields of an object that is not the stack's. Patches of one object need different `manager`s. */
  patch(name: string, manager: string, fields: KubeObject<unknown>, opts: ObjectOptions): pulumi.CustomResource {
    const forced = annotated(fields, { "pulumi.com/patchForce": "true", [FIELD_MANAGER]: manager });
    return this.object(name, forced, opts, "Patch");
  }
}

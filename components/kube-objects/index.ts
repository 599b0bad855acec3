import type { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { ifKnown } from "../steps/known";
import { KubeApi, KubeError } from "./api";
import { annotated, type KubeObject } from "./object";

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

// eslint-disable-next-line @typescript-eslint/no-require-imports -- Only a stack that uses it pays for loading it.
export const sdk = (): { Provider: typeof Provider } =>
  require("@pulumi/kubernetes/provider") as { Provider: typeof Provider };

/** One class serves every kind, so none of the SDK's generated ones is loaded. */
class KubeResource extends pulumi.CustomResource {}

/** A running cluster, and the one way in which an object in it becomes a resource. */
export class KubeCluster extends pulumi.ComponentResource {
  private readonly provider: Provider;
  private opened?: Promise<KubeApi | undefined>;

  constructor(
    name: string,
    private readonly args: KubeClusterArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:KubeCluster", name, {}, opts);
    const { kubeconfig, context, identifier } = args;
    const settings = {
      context,
      clusterIdentifier: identifier,
      enableConfigMapMutable: true,
      enableSecretMutable: true,
    };
    this.provider = new (sdk().Provider)(
      `${name}-kubernetes`,
      { ...settings, kubeconfig: pulumi.secret(kubeconfig) },
      { parent: this },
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
      if (builtWith === undefined || !pulumi.runtime.isDryRun()) return api;
      return api.send("GET", "/version").then(
        () => api,
        (error: unknown) => (error instanceof KubeError ? undefined : Promise.reject(error as Error)),
      );
    };
    return (this.opened ??= open());
  }

  object(name: string, object: KubeObject<unknown>, opts: ObjectOptions, suffix = ""): pulumi.CustomResource {
    const { apiVersion, kind } = object;
    const type = `kubernetes:${apiVersion.includes("/") ? "" : "core/"}${apiVersion}:${kind}${suffix}`;
    const secrets = kind === "Secret" ? ["data", "stringData"].filter((key) => key in object) : [];
    const inputs = { ...object, ...Object.fromEntries(secrets.map((key) => [key, pulumi.secret(object[key])])) };
    return new KubeResource(type, name, inputs, {
      provider: this.provider,
      deletedWith: this.args.builtWith,
      additionalSecretOutputs: kind === "Secret" ? ["data", "stringData"] : [],
      ...opts,
    });
  }

  /** Sets some fields of an object that is not the stack's. Patches of one object need different `manager`s. */
  patch(name: string, manager: string, fields: KubeObject<unknown>, opts: ObjectOptions): pulumi.CustomResource {
    const forced = annotated(fields, { "pulumi.com/patchForce": "true", "pulumi.com/patchFieldManager": manager });
    return this.object(name, forced, opts, "Patch");
  }
}

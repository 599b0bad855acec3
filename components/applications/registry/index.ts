import { relative } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import { Refusal, messageOf, refuse, type Applications, type KeyPair } from "../../../core/config";
import { BUSYBOX_IMAGE, REGISTRY_NAMESPACE } from "../../../core/config/applications";
import type { RegistryPlace } from "../../../core/plan/registry";
import { operationCommand } from "../../hosts/operation-command";
import type { Image } from "../../../core/supply/images/archive";
import { hostOf, isPushed, type ImageOrder, type RegistryAccess } from "../../../core/supply/images/crane";
import { nameIn } from "../../../core/supply/images/names";
import type { KubeCluster } from "../cluster";
import { leftAfter } from "../cluster/api";
import { isWorkload } from "../cluster/kinds";
import type { KubeObject } from "../cluster/object";
import { YEAR_HOURS, newAuthority, newLeaf } from "../../pki/issue";
import { ifKnown, whenApplied } from "../../outputs";
import { sha256 } from "../../../core/steps/spec";
import { formerUrn } from "../../state";
import { namespaceOf, registryObjects, secretFiles } from "./render";
import { trustDaemonSet } from "./trust";

export interface ImageRegistryArgs {
  readonly registry: NonNullable<Applications["registry"]>;
  /** What `placeRegistry` gives. */
  readonly place: RegistryPlace;
  /** The folder of a bundle, whose crane serves where `PATH` has none. */
  readonly bundle?: string;
}

type Resources = pulumi.CustomResource[];

const TYPE = "slipway:index:ImageRegistry";
const nameOf = (place: RegistryPlace): string => hostOf(place).replace(/:\d+$/, "");

/** An internal registry is recognised by the name in its certificate, so it keeps its CA under a new name or parent. */
function aliasOf(place: RegistryPlace): Promise<pulumi.URN | pulumi.Alias> {
  return formerUrn(
    ({ parent, inputs }) =>
      parent?.includes(`${TYPE}::`) && [inputs?.dnsNames, inputs?.ipAddresses].flat().includes(nameOf(place)) && parent,
  );
}

/** The registry that the nodes pull from: one that runs in the cluster, or the user's own. */
export class ImageRegistry extends pulumi.ComponentResource {
  readonly login: Omit<RegistryAccess, "ca">;
  /** Secret. */
  readonly access: pulumi.Output<RegistryAccess>;
  readonly ca: pulumi.Output<string | undefined>;
  private readonly leaf?: pulumi.Output<KeyPair>;

  constructor(
    private readonly prefix: string,
    private readonly args: ImageRegistryArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super(TYPE, prefix, {}, pulumi.mergeOptions(opts, { aliases: [aliasOf(args.place)] }));
    const { registry, place } = args;
    this.login = { address: place.address, user: registry.user, password: registry.password };
    if (registry.type === "internal") {
      const authority = newAuthority(`${prefix}-registry-ca`, "slipway-registry-ca", this);
      const names = [nameOf(place), `registry.${registry.namespace}.svc`];
      const leaf = { commonName: "registry", names, uses: ["server_auth" as const], hours: YEAR_HOURS };
      this.leaf = newLeaf(`${prefix}-registry`, leaf, authority, this);
      this.ca = pulumi.unsecret(authority.cert);
    } else this.ca = pulumi.output(registry.ca);
    this.access = pulumi.secret(this.ca.apply((ca) => ({ ...this.login, ca })));
    this.registerOutputs();
  }

  /** An external registry can refuse its login before anything is installed. */
  async check(images: readonly Image[]): Promise<void> {
    if (this.args.registry.type === "external") await this.missing(images.slice(0, 1), []);
  }

  /**
   * Runs an internal registry. Gives what is done once it serves.
   * @param trust Set where Slipway cannot log in to the nodes: a pod on each then makes it trust the CA.
   */
  async run(cluster: KubeCluster, trust?: { readonly image?: string }): Promise<Resources> {
    const { registry, place } = this.args;
    const isInternal = registry.type === "internal";
    const namespace = isInternal ? registry.namespace : REGISTRY_NAMESPACE;
    const objects: KubeObject[] = [];
    if (isInternal && this.leaf) {
      const data = this.leaf.apply((leaf) => secretFiles(registry, leaf));
      const digest = pulumi.unsecret(data.apply((files) => sha256(...Object.values(files)).slice(0, 16)));
      objects.push(...registryObjects(registry, place.node, { data, digest }));
    }
    if (trust && (isInternal || registry.ca)) {
      objects.push(trustDaemonSet(namespace, trust.image ?? BUSYBOX_IMAGE, place.address, this.ca));
    }
    if (objects.length === 0) return [];
    await cluster.refuseStrangers(objects);
    const stages = [[namespaceOf(namespace)], objects.filter((each) => !isWorkload(each)), objects.filter(isWorkload)];
    return stages
      .filter((stage) => stage.length > 0)
      .reduce<Resources>(
        (dependsOn, stage) => stage.map((each) => cluster.install(each, { parent: this, dependsOn })),
        [],
      );
  }

  /** One resource for each image, which has work only if the registry lacks that digest. */
  async push(images: readonly Image[], after: Resources): Promise<Resources> {
    const { address } = this.login;
    const bundle = this.args.bundle && relative(".", this.args.bundle);
    const missing = await this.missing(images, after);
    return images.map((image) => {
      const target = nameIn(address, image.name);
      const summary = missing.includes(image) ? [`Pushing ${target}`, image.descriptor.digest] : [];
      const order = this.access.apply((registry): ImageOrder => ({ registry, image, bundle }));
      return operationCommand(
        `${this.prefix}-image-${target.slice(address.length + 1)}`,
        { verb: "image", summary, order, after },
        this,
      );
    });
  }

  private async missing(images: readonly Image[], after: Resources): Promise<readonly Image[]> {
    const isInternal = this.args.registry.type === "internal";
    // A preview may meet an internal registry that this very run is to start, or to give a new password.
    const isForecast = isInternal && pulumi.runtime.isDryRun();
    if (isInternal) await whenApplied(after);
    const [registry, limit] = [await ifKnown(this.access), pLimit(8)];
    if (registry === undefined || (isForecast && (await ifKnown(pulumi.all(after.map(({ id }) => id)))) === undefined))
      return images;
    let pushed: boolean[] = [];
    let failure: unknown;
    const left = await leftAfter(isInternal && !isForecast ? 60 : 0, async () => {
      const asked = images.map((image) => limit(isPushed, { registry, image, bundle: this.args.bundle }));
      return Promise.all(asked).then(
        (answers) => void (pushed = answers),
        (error: unknown) => ((failure = error) instanceof Refusal ? undefined : messageOf(error)),
      );
    });
    if (failure instanceof Refusal) throw failure;
    if (left !== undefined && !isForecast) {
      refuse(
        "slipway:registry",
        `${registry.address} cannot be used from here (${left})`,
        "Check its host, user, password and ca",
      );
    }
    return images.filter((_, index) => !pushed[index]);
  }
}

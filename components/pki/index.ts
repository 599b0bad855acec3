import { createPublicKey } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { PrivateKey } from "@pulumi/tls";
import type { AuthorityName, Cluster, KeyPair } from "../../core/config";
import type { ClusterKeys } from "../../core/plan/keys";
import { ifKnown } from "../outputs";
import { AUTHORITY_HOURS, YEAR_HOURS, newAuthority, newKey, newLeaf } from "./issue";
import { Keys, type KeptKeys } from "./keys";
import { leavesOf } from "./leaves";

const AUTHORITIES = { ca: "kubernetes", etcdCa: "etcd-ca", frontProxyCa: "front-proxy-ca" } as const;

export interface PkiAuthorityArgs {
  readonly cluster: Cluster;
}

/** Separate CAs for the cluster, etcd and the front proxy, the leaves that they sign, and the service accounts' key. */
export class PkiAuthority extends pulumi.ComponentResource {
  readonly keys: Keys;
  /** What a later rotation must know of this generation. */
  readonly kept: pulumi.Output<KeptKeys>;
  readonly serviceAccountKey: Pick<PrivateKey, "privateKeyPem" | "publicKeyPem">;
  private readonly generation: number;
  private readonly madeKeys = new Map<AuthorityName, pulumi.Output<string>>();

  constructor(prefix: string, { cluster }: PkiAuthorityArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:PkiAuthority", prefix, {}, opts);
    const { generation, validityHours, serviceAccountKey } = cluster.pki;
    // A leaf on a host lasts as long as its CA, so that a cluster keeps working with no run. People carry the admin's around.
    const hoursOf = (leaf: string): number => validityHours ?? (leaf === "admin" ? YEAR_HOURS : AUTHORITY_HOURS);
    this.generation = generation;
    const authority = (name: AuthorityName): pulumi.Output<KeyPair> => {
      const commonName = AUTHORITIES[name] + (generation > 1 ? `-g${generation}` : "");
      const given = cluster.pki[name];
      if (given) return pulumi.secret(given);
      const key = newKey(`${prefix}-${commonName}`, this).privateKeyPem;
      this.madeKeys.set(name, key);
      return pulumi.secret(newAuthority(`${prefix}-${commonName}`, commonName, this, key));
    };
    const authorities = { ca: authority("ca"), etcdCa: authority("etcdCa"), frontProxyCa: authority("frontProxyCa") };
    this.serviceAccountKey =
      serviceAccountKey === undefined
        ? newKey(`${prefix}-service-accounts`, this)
        : {
            privateKeyPem: pulumi.secret(serviceAccountKey),
            publicKeyPem: pulumi.output(
              createPublicKey(serviceAccountKey).export({ type: "spki", format: "pem" }).toString(),
            ),
          };
    const leaves = Object.fromEntries(
      [...leavesOf(cluster)].map(([name, leaf]) => [
        name,
        newLeaf(`${prefix}-${name}`, { ...leaf, hours: hoursOf(name) }, authorities[leaf.authority], this),
      ]),
    );
    this.keys = new Keys(authorities, leaves);
    this.kept = pulumi.secret({
      generation,
      authorities,
      leaves,
      serviceAccountKey: this.serviceAccountKey.publicKeyPem,
    });
    this.registerOutputs();
  }

  /** The keys, and not the certificates: a CA's certificate that is made again for the same key is still trusted. */
  async clusterKeys(): Promise<ClusterKeys> {
    const authorities = [...this.madeKeys].map(async ([name, key]) => [name, await ifKnown(key)] as const);
    return {
      generation: this.generation,
      authorities: Object.fromEntries(await Promise.all(authorities)),
      serviceAccountKey: await ifKnown(this.serviceAccountKey.publicKeyPem),
    };
  }
}

import * as pulumi from "@pulumi/pulumi";
import type { AuthorityName, KeyPair } from "../../core/config";
import { memoize } from "../../core/memoize";
import type { ClusterKeys } from "../../core/plan/keys";
import { kubeconfig } from "../../core/steps/kubeconfig";
import type { Payload } from "../../core/steps/spec";
import { ifKnown } from "../outputs";

type Pairs<Name extends string> = Readonly<Record<Name, pulumi.Input<KeyPair>>>;

/** One generation's keys, as the stack's outputs hold them. */
export interface KeptKeys {
  readonly generation: number;
  readonly authorities: Readonly<Record<AuthorityName, KeyPair>>;
  readonly leaves: Readonly<Record<string, KeyPair>>;
  /** The public half. The outputs of an earlier release lack it. */
  readonly serviceAccountKey?: string;
}

export function clusterKeysOf({ generation, authorities, serviceAccountKey }: KeptKeys): ClusterKeys {
  const keys = Object.entries(authorities).map(([name, { key }]) => [name, key] as const);
  return { generation, authorities: Object.fromEntries(keys), serviceAccountKey };
}

/** What hosts are given: whom to trust, who signs, and their own certificates. In a rotation two CAs are trusted. */
export class Keys {
  constructor(
    private readonly authorities: Pairs<AuthorityName>,
    private readonly leaves: Pairs<string>,
    private readonly alsoTrusted?: Keys,
  ) {}

  signer(name: AuthorityName): pulumi.Output<KeyPair> {
    return pulumi.output(this.authorities[name]);
  }

  trusted(name: AuthorityName): pulumi.Output<string> {
    const own = this.signer(name).cert;
    if (this.alsoTrusted === undefined) return own;
    // Sorted, so that both stages give the same file and it restarts nothing by itself.
    return pulumi.all([own, this.alsoTrusted.signer(name).cert]).apply((both) => [...new Set(both)].sort().join(""));
  }

  leaf(name: string): pulumi.Output<KeyPair> {
    const pair = this.leaves[name] ?? this.alsoTrusted?.leaves[name];
    if (pair === undefined) throw new RangeError(`There is no certificate ${name}`);
    return pulumi.output(pair);
  }

  kubeconfig(leaf: string, server: string, context?: string): pulumi.Output<string> {
    return pulumi
      .all([this.trusted("ca"), this.leaf(leaf)])
      .apply(([ca, pair]) => kubeconfig(server, ca, pair, context));
  }

  /** For the plan. A preview does not know a certificate that is yet to be issued, which would hide those that stay. */
  async withPlaceholders(): Promise<Keys> {
    const known = async <Name extends string>(pairs: Pairs<Name>): Promise<Pairs<Name>> => {
      const entries = Object.entries<pulumi.Input<KeyPair>>(pairs).map(async ([name, pair]) => [
        name,
        (await ifKnown(pulumi.output(pair))) ?? { cert: "new", key: "new" },
      ]);
      return Object.fromEntries(await Promise.all(entries)) as Pairs<Name>;
    };
    return new Keys(await known(this.authorities), await known(this.leaves));
  }

  alsoTrusting(other: Keys): Keys {
    return new Keys(this.authorities, this.leaves, other);
  }
}

/** The secrets of a step that depend on the PKI. A rotation replays the step with other keys than these. */
export interface Keyed {
  readonly keys: Keys;
  secrets(keys: Keys): pulumi.Input<Payload>;
}

export function kubeconfigAt(path: string, keys: Keys, leaf: string, server: string): Keyed {
  return {
    keys,
    secrets: memoize((given: Keys) =>
      given.kubeconfig(leaf, server).apply((content) => ({ files: [{ path, content }] })),
    ),
  };
}

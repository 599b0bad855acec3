import * as pulumi from "@pulumi/pulumi";
import type { Cluster, Host } from "../../../core/config";
import { nodeEndpoint } from "../../../core/config/endpoint";
import { memoize } from "../../../core/memoize";
import { kubeconfig } from "../../../core/steps/kubeconfig";
import type { Payload } from "../../../core/steps/spec";
import type { Keyed, Keys } from "../../pki/keys";
import { BOOTSTRAP_KUBECONFIG, CA } from "./render";
import { bootstrapToken } from "./tokens";

/** Gives a kubelet the CA, and a kubeconfig with its own bootstrap token. */
export function kubeletSecrets(
  cluster: Cluster,
  keys: Keys,
  tokenSecret: pulumi.Output<string>,
): (host: Host) => Keyed {
  const shared = memoize((given: Keys) => pulumi.all([given.trusted("ca"), tokenSecret]));
  const secretsOf = ({ name }: Host, given: Keys): pulumi.Output<Payload> =>
    shared(given).apply(([ca, secret]) => {
      const content = kubeconfig(nodeEndpoint(cluster), ca, { token: bootstrapToken(secret, name) });
      return {
        files: [
          { path: CA, mode: "644", content: ca },
          { path: BOOTSTRAP_KUBECONFIG, content },
        ],
      };
    });
  return (host) => ({ keys, secrets: memoize((given: Keys) => secretsOf(host, given)) });
}

export function tokensOf(joiners: readonly string[], tokenSecret: pulumi.Output<string>): pulumi.Output<Payload> {
  return tokenSecret.apply((secret) => ({ settings: { token: joiners.map((node) => bootstrapToken(secret, node)) } }));
}

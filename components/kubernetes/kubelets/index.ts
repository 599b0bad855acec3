import * as pulumi from "@pulumi/pulumi";
import { nodesOf, withRole, type Host } from "../../../core/config";
import { nodeEndpoint } from "../../../core/config/endpoint";
import { factsOf } from "../../../core/plan";
import type { ApiEndpoint } from "../endpoint";
import type { HostRuntime } from "../runtime";
import type { Hosts, Steps } from "../../hosts";
import type { PkiAuthority } from "../../pki";
import type { ClusterIdentity } from "../../pki/identity";
import type { Keys } from "../../pki/keys";
import { forJoiners } from "../../../core/steps/joiners";
import { kubeconfig } from "../../../core/steps/kubeconfig";
import type { Payload } from "../../../core/steps/spec";
import { admitStep } from "./admission";
import { BOOTSTRAP_KUBECONFIG, CA, approverStep, kubeletStep } from "./render";
import { bootstrapToken } from "./tokens";

export interface KubeletsArgs {
  readonly hosts: Hosts;
  readonly identity: ClusterIdentity;
  readonly pki: PkiAuthority;
  readonly runtime: HostRuntime;
  readonly endpoint: ApiEndpoint;
}

export interface Membership {
  /** Every Node exists, and has its labels and taints. */
  readonly admitted: pulumi.Resource;
  /** Every kubelet that could be reached has its certificates. */
  readonly joined: pulumi.Resource;
}

/** Kubelets that join by TLS bootstrap. Under kubeadm some run the control plane, so they come in two parts. */
export class Kubelets extends pulumi.ComponentResource {
  /** The kubelets that must run before there is an API. */
  readonly early: Steps;
  private readonly tokenSecret: pulumi.Output<string>;

  constructor(
    name: string,
    private readonly args: KubeletsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Kubelets", name, {}, opts);
    const { cluster } = args.hosts.plan;
    this.tokenSecret = args.identity.secret("bootstrap tokens");
    this.early = this.run(cluster.kubernetes.method === "kubeadm" ? withRole(cluster, "control-plane") : []);
  }

  join(controlPlane: { readonly steps: Steps }): Membership {
    const { hosts } = this.args;
    const { plan } = hosts;
    const admitted = hosts.clusterStep(this, {
      ...admitStep(plan),
      secrets: (joiners) =>
        this.tokenSecret.apply((secret) => ({
          settings: { token: joiners.split(",").flatMap((node) => (node ? bootstrapToken(secret, node) : [])) },
        })),
      after: [...controlPlane.steps.values()],
    });
    const nodes = nodesOf(plan.cluster);
    const rest = this.run(
      nodes.filter((host) => !this.early.has(host.name)),
      admitted,
    );
    const prompts = nodes
      .filter((host) => this.early.has(host.name))
      .map((host) =>
        hosts.step(this, host, {
          name: "prompt",
          again: plan.joiners.includes(host.name),
          after: [admitted, this.early.get(host.name)],
        }),
      );
    for (const host of withRole(plan.cluster, "control-plane")) {
      hosts.step(this, host, { ...approverStep(), after: [admitted] });
    }
    const after = [admitted, ...rest.values(), ...prompts];
    const joined = hosts.clusterStep(this, { name: "join", ...forJoiners(plan), after });
    this.registerOutputs();
    return { admitted, joined };
  }

  private run(nodes: readonly Host[], admitted?: pulumi.Resource): Steps {
    const { hosts, pki, runtime, endpoint } = this.args;
    const { cluster, inspections } = hosts.plan;
    const secretsOf = (host: Host, keys: Keys): pulumi.Output<Payload> =>
      pulumi.all([keys.trusted("ca"), this.tokenSecret]).apply(([ca, secret]) => {
        const login = { token: bootstrapToken(secret, host.name) };
        const bootstrap = { path: BOOTSTRAP_KUBECONFIG, content: kubeconfig(nodeEndpoint(cluster), ca, login) };
        return { files: [{ path: CA, mode: "644", content: ca }, bootstrap] };
      });
    return hosts.rollOut(this, nodes, (host) => ({
      ...kubeletStep(cluster, host),
      ...(factsOf(inspections, host.name)?.kubeletExpired && { note: "rejoin", again: true }),
      keyed: { keys: pki.keys, secrets: (keys) => secretsOf(host, keys) },
      after: [runtime.steps.get(host.name), endpoint.steps.get(host.name), admitted],
    }));
  }
}

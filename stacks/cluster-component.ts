import * as pulumi from "@pulumi/pulumi";
import { failRunIfAny } from "../components/hosts/applied";
import { ifKnown } from "../components/outputs";
import { Refusal, keyName, loadCluster, type AnyCluster } from "../core/config";
import type { SiteRecord } from "../core/plan";
import { STATE_FORMAT, statesIn, topLevelRun, type ClusterState } from "../core/plan/cluster-state";
import { resolveArgs } from "./args";
import { lastOutputs } from "./last-run";
import { runErrorOf } from "./refusal";
import type { Context } from "./site";

interface Built {
  readonly kubeconfig: pulumi.Output<string>;
  readonly record: pulumi.Output<SiteRecord>;
  readonly vault?: pulumi.Output<unknown>;
  readonly sshPrivateKey?: pulumi.Output<string>;
}

/** A preview that cannot plan yet has only one of the outputs that it does not know. */
type Result<Outputs> =
  { readonly outputs: Outputs; readonly keys: object } | { readonly unknown: pulumi.Output<unknown> };

/** A program that has just moved to these classes has stored no args yet, but its record has the hosts' addresses. */
function addressesIn(record?: SiteRecord): Record<string, unknown> {
  return {
    hosts: Object.fromEntries(Object.entries(record?.nodes ?? {}).map(([name, { address }]) => [name, { address }])),
  };
}

/** What `KubernetesCluster` and `OpenShiftCluster` share: args that are awaited, and a state that the program exports. */
export abstract class ClusterComponent<Outputs extends Built> extends pulumi.ComponentResource {
  private readonly result: Promise<Result<Outputs>>;
  private readonly ownState: pulumi.Output<ClusterState>;
  private isStateRead = false;

  protected constructor(
    type: string,
    name: string,
    args: object,
    opts: pulumi.ComponentResourceOptions | undefined,
    build: (cluster: AnyCluster, context: Context) => Promise<Outputs>,
  ) {
    // Pulumi would keep a component's args in plain state.
    super(type, name, {}, opts);
    this.result = this.build(name, args, build).catch((error: unknown) => {
      throw error instanceof Refusal ? runErrorOf(error) : error;
    });
    const state = this.output(({ record, vault, kubeconfig, sshPrivateKey }, keys) => ({
      ...{ slipwayState: STATE_FORMAT, name, args: keys },
      ...{ record, retained: vault, kubeconfig, sshPrivateKey },
    }));
    this.ownState = pulumi.secret(state) as unknown as pulumi.Output<ClusterState>;
    void this.requireExport(name);
  }

  /** What the next run and the `slipway` commands read. The program must export it. Secret. */
  get state(): pulumi.Output<ClusterState> {
    this.isStateRead = true;
    return this.ownState;
  }

  /** Pulumi waits for this before it lists the children, for a resource that depends on the whole cluster. */
  protected override async initialize(): Promise<void> {
    // Pulumi calls it from its own constructor, before this one has run.
    await Promise.resolve();
    await this.result;
  }

  protected output<T>(pick: (outputs: Outputs, keys: object) => T): pulumi.Output<pulumi.Unwrap<T>> {
    const picked = this.result.then((result) =>
      "unknown" in result ? result.unknown : pick(result.outputs, result.keys),
    );
    return pulumi.output(picked) as pulumi.Output<pulumi.Unwrap<T>>;
  }

  private async build(
    name: string,
    args: object,
    build: (cluster: AnyCluster, context: Context) => Promise<Outputs>,
  ): Promise<Result<Outputs>> {
    const outputs = await lastOutputs(name);
    const last = statesIn(outputs).find((state) => state.name === name);
    const { keys, unknown, sourcesOf } = await resolveArgs(
      args,
      last?.args ?? addressesIn(topLevelRun(outputs).record),
    );
    if (unknown[0] !== undefined) {
      const where = unknown.map(({ path }) => keyName(path)).join(", ");
      // Outside a preview, an output is unknown only if its resource failed or was left out.
      const problem = {
        where,
        what: "this run has not made its value",
        fix: "Mend any error above, and run pulumi up without --target",
      };
      if (!pulumi.runtime.isDryRun()) throw new Refusal([problem]);
      void pulumi.log.warn(
        `This preview leaves out ${last ? "what depends on" : "the cluster, since it does not know"} ${where}.`,
        this,
      );
      if (last === undefined) return { unknown: unknown[0].output };
    }
    // The stages were once declared with no parent, and a new URN would be a new key or VM.
    const opts = { parent: this, aliases: [{ parent: pulumi.rootStackResource }] };
    return { keys, outputs: await build(loadCluster(keys, process.cwd()), { opts, args: keys, outputs, sourcesOf }) };
  }

  /** A component cannot add a stack output. A preview may not know the outputs, and can then tell only that the state was read. */
  private async requireExport(name: string): Promise<void> {
    const stack = pulumi.runtime.getStackResource();
    if (stack === undefined) return;
    const [exported, state] = await Promise.all([ifKnown(stack.outputs), ifKnown(this.ownState)]);
    const runs = exported && state && [...statesIn(exported), topLevelRun(exported)];
    if (runs?.some(({ record }) => record?.clusterId === state?.record.clusterId) ?? this.isStateRead) return;
    const fix = `Add the line "export const ${name.replace(/\W/g, "_")} = CLUSTER.state;", where CLUSTER is the variable that holds it`;
    failRunIfAny([{ where: name, what: "the program does not export its state, which the next run needs", fix }]);
  }
}

import * as pulumi from "@pulumi/pulumi";
import { refuse, type Infra } from "../../../core/config";
import type { KubeCluster } from "../../applications/cluster";
import { leftAfter, type KubeApi } from "../../applications/cluster/api";
import type { KubeObject } from "../../applications/cluster/object";
import { whenApplied } from "../../outputs";
import { readInfraFacts, stragglers, type InfraFacts } from "./facts";
import { DEFAULT_SELECTOR, INFRA, POOL, nodeRole, nodeTaints, workloads } from "./render";

export interface InfraNodeMigrationArgs {
  readonly cluster: KubeCluster;
  readonly infra: Infra;
  /** What a preview goes by while the cluster, or one of its workers, is yet to be made. */
  readonly expected?: { readonly version: string; readonly workers: readonly string[] };
  /** The nodes that the run drains afterwards. */
  readonly leavers?: readonly string[];
}

/**
 * Moves OpenShift's own workloads to infra nodes. A destroy leaves them there: a patch that is taken back would also
 * take the user's settings that were merged into it.
 */
export class InfraNodeMigration extends pulumi.ComponentResource {
  /** Gives the last resources, once all are declared. */
  readonly done: Promise<pulumi.Resource[]>;

  constructor(
    private readonly prefix: string,
    private readonly args: InfraNodeMigrationArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:InfraNodeMigration", prefix, {}, opts);
    this.done = this.migrate();
  }

  private async facts(api?: KubeApi): Promise<InfraFacts> {
    const { infra, expected } = this.args;
    const isForecast = expected !== undefined && pulumi.runtime.isDryRun();
    const found = api && (await readInfraFacts(api, isForecast ? [] : infra.nodes));
    const facts = found ?? {
      version: expected?.version ?? "",
      workers: [],
      router: {},
      registry: {},
      dns: {},
      logging: [],
    };
    const workers = expected?.workers.map(
      (name) => facts.workers.find((each) => each.name === name) ?? { name, taints: [] },
    );
    return { ...facts, workers: workers ?? facts.workers };
  }

  private async migrate(): Promise<pulumi.Resource[]> {
    const { cluster, infra } = this.args;
    const api = await cluster.api();
    const facts = await this.facts(api);
    const isInfra = ({ name }: { name: string }): boolean => infra.nodes.includes(name);
    const isTainted = ({ taints }: InfraFacts["workers"][number]): boolean => taints.some(({ key }) => key === INFRA);
    const patch = (
      name: string,
      manager: string,
      fields: KubeObject,
      dependsOn: pulumi.Resource[],
    ): pulumi.CustomResource =>
      cluster.patch(`${this.prefix}-${name}`, `slipway-${manager}`, fields, {
        parent: this,
        dependsOn,
        retainOnDelete: true,
      });

    const labels = facts.workers.map((node) =>
      patch(`${node.name}-role`, "role", nodeRole(node.name, isInfra(node)), []),
    );
    const pool = patch("infra-pool", "infra", POOL, labels);
    const moves = Object.entries(workloads(facts, infra.nodes.length)).map(([name, fields]) =>
      patch(name, "infra", fields, [pool]),
    );
    if (api && !pulumi.runtime.isDryRun() && facts.workers.some((node) => isInfra(node) && !isTainted(node))) {
      await whenApplied(moves);
      await this.awaitMoves(api);
    }
    const taints = facts.workers
      .filter((node) => isInfra(node) || isTainted(node))
      .map((node) => patch(`${node.name}-taints`, "taints", nodeTaints(node, isInfra(node)), moves));
    const selector = infra.defaultNodeSelector
      ? [
          cluster.patch(`${this.prefix}-default-selector`, "slipway-infra", DEFAULT_SELECTOR, {
            parent: this,
            dependsOn: taints,
          }),
        ]
      : [];
    this.registerOutputs();
    return [...taints, ...selector];
  }

  private async awaitMoves(api: KubeApi): Promise<void> {
    const { nodes, timeoutMinutes } = this.args.infra;
    const left = await leftAfter(timeoutMinutes * 60, async () => {
      const { status } = (await api.get("/apis/machineconfiguration.openshift.io/v1/machineconfigpools/infra")) ?? {};
      const ready = Number(status?.readyMachineCount ?? 0);
      const waiting =
        ready < nodes.length
          ? `the infra pool, where ${ready} of ${nodes.length} machines are ready`
          : await stragglers(api, nodes, this.args.leavers);
      if (waiting) void pulumi.log.info(`Waiting for ${waiting}`, this, undefined, true);
      return waiting;
    });
    if (left === undefined) return;
    const what = `no node is tainted yet, since after ${timeoutMinutes} min Slipway still waits for ${left}`;
    refuse("slipway:infra", what, "See oc describe for the cause, and run pulumi up again");
  }
}

/** The plan of a Kubernetes cluster: its steps and operations in the order of the runbook. Nothing is declared here. */
import { isControlPlaneOrEtcd, nodesOf, withRole, type Host } from "../../core/config";
import { addonsOf, type VersionedAddon } from "../../core/config/addons";
import { calico } from "../../core/config/addons/calico";
import { factsOf, orderFor, type Plan } from "../../core/plan";
import { withoutRepeats, type Action, type RunPlan } from "../../core/plan/actions";
import { ROTATION, drainActions, prologueActions, retirementActions } from "../../core/plan/operation-actions";
import { takeoverActions } from "../../core/plan/takeover";
import { apiDuring } from "../../core/plan/outage";
import { IDLE_DELETES, notesOnDeletes, repairsOf } from "../hosts/actions";
import type { ClusterSteps, Step, StepName } from "../hosts/step";
import { addonChange } from "./addons/actions";
import { addonStep } from "./addons/render";
import { hasHostStep } from "./host-settings/render";
import { approverStep } from "./kubelets/render";
import { accessStep } from "./network/flannel/render";
import { isNew, stepActions, versionChange, withAlso } from "./step-actions";

type Stage = Promise<Action[]>;

const LEASES = "A kube-controller-manager or kube-scheduler whose API server is away for 10 s restarts by itself.";
const PASSES = "A rotation has three passes, so each of these programs restarts up to three times.";

function installOf({ inspections, isBootstrapped, cluster }: Plan, { name: host, roles }: Host): Action[] {
  if (factsOf(inspections, host)?.kubeadm) return [];
  const isLab = inspections.get(host)?.state === "absent" && cluster.machines.provider === "lab";
  const reason = `${isBootstrapped ? "joins " : ""}as ${roles.join(", ")}${isLab ? ", on a new lab machine" : ""}`;
  return [{ action: "install", host, reason }];
}

/** Gives each stage's actions, and keeps the names of the steps' resources, by which those that Pulumi deletes are known. */
class StageActions {
  readonly resources = new Set(["etcd-ready"]);
  private readonly primary: Host;

  constructor(
    private readonly plan: Plan,
    private readonly steps: ClusterSteps,
  ) {
    this.primary = withRole(plan.cluster, "control-plane")[0] as Host;
  }

  rollOut(hosts: readonly Host[], name: StepName | "approver", liveBy: string = name): Stage {
    for (const host of hosts) this.resources.add(`${host.name}-${name}`);
    const stepOf = (host: Host): Step => (name === "approver" ? approverStep() : this.steps.on(host, name));
    return this.inWaves(hosts, liveBy, (host) => stepActions(this.plan, host, stepOf(host)));
  }

  /** @param change What the step does to the cluster's objects if it runs. */
  async clusterStep(given: Step | StepName, change?: Action): Stage {
    const step = typeof given === "string" ? this.steps.on(this.primary, given) : given;
    this.resources.add(step.name);
    const actions = await stepActions(this.plan, this.primary, step);
    return withAlso(change && actions.length > 0 ? [change] : [], actions);
  }

  upgrade(behind: readonly Host[]): Stage {
    const { plan, steps } = this;
    return this.inWaves(behind, "kubelet", async (host) => {
      const own = await Promise.all(
        (["runtime", "kubelet"] as const).map((name) => stepActions(plan, host, steps.on(host, name))),
      );
      const isReplaced = ({ unit = "" }: Action): boolean =>
        ["containerd", "kubelet"].includes(unit) && versionChange(plan, host, unit) !== undefined;
      return [...drainActions(plan, host.name), ...own.flat().filter(isReplaced)];
    });
  }

  addon(chosen: VersionedAddon): Stage {
    const step = addonStep(this.plan, chosen);
    return this.clusterStep(step, addonChange(this.plan, this.primary, chosen, step));
  }

  nodes(): Stage {
    const { plan, steps } = this;
    return this.inWaves(nodesOf(plan.cluster), "kubelet", async (host) => {
      this.resources.add(`${host.name}-node`).add(`${host.name}-images`);
      if (isNew(plan, host)) return installOf(plan, host);
      const own = await Promise.all(steps.ofNode(host).map((step) => stepActions(plan, host, step)));
      return [...own.flat(), ...["images", "registry"].flatMap((step) => repairsOf(plan, host, step))];
    });
  }

  private async inWaves(hosts: readonly Host[], step: string, actionsOf: (host: Host) => Stage): Stage {
    const { free, waves } = orderFor(this.plan, hosts, step);
    const pending = [free, ...waves].flatMap((some, wave) =>
      some.map(async (host) => (await actionsOf(host)).map((each) => ({ ...each, wave }))),
    );
    return (await Promise.all(pending)).flat();
  }
}

function mayLoseLease(actions: readonly Action[]): boolean {
  const restartedOn = (unit: string): unknown[] =>
    actions.filter((each) => each.action === "restart" && each.unit === unit).map(({ host }) => host);
  return restartedOn("kube-apiserver").some((host) => !restartedOn("kube-scheduler").includes(host));
}

export async function kubernetesActions(
  name: string,
  plan: Plan,
  steps: ClusterSteps,
): Promise<Pick<RunPlan, "stages" | "api" | "notes">> {
  const { cluster, upgrade, rotation } = plan;
  const [of, controlPlanes] = [new StageActions(plan, steps), withRole(cluster, "control-plane")];
  const addons = addonsOf(plan);
  const isRotating = rotation?.switched === false;
  const isBehind = (host: Host): boolean => upgrade.nodes.includes(host.name);
  const startKubelets = (hosts: readonly Host[]): Stage[] => [
    of.rollOut(hosts, "runtime"),
    ...(cluster.kubernetes.method === "kubeadm" ? [of.rollOut(hosts, "kubelet")] : []),
  ];
  const pending = [
    cluster.hosts.flatMap((host) => ["claim", "binaries"].flatMap((step) => repairsOf(plan, host, step))),
    prologueActions(plan),
    of.rollOut(cluster.hosts, "prepare").then((actions) => actions.map((each) => ({ ...each, wave: 0 }))),
    cluster.hosts
      .filter((host) => isNew(plan, host) && isControlPlaneOrEtcd(host))
      .flatMap((host) => installOf(plan, host)),
    takeoverActions(plan),
    of.rollOut(
      cluster.hosts.filter((host) => isControlPlaneOrEtcd(host) && hasHostStep(plan, host)),
      "host",
      "prepare",
    ),
    of.rollOut(withRole(cluster, "etcd"), "etcd"),
    of.rollOut(controlPlanes, "endpoint"),
    ...startKubelets(controlPlanes.filter((host) => !isBehind(host))),
    of.rollOut(controlPlanes, "control-plane"),
    of.upgrade(cluster.hosts.filter(isBehind)),
    ...startKubelets(controlPlanes.filter(isBehind)),
    of.clusterStep("admit"),
    cluster.kubernetes.cni === "flannel" ? of.clusterStep(accessStep()) : [],
    ...addons.filter(({ addon }) => addon === calico).map((chosen) => of.addon(chosen)),
    of.nodes(),
    isRotating ? [{ action: "restart", unit: "pods that mount the CA", reason: ROTATION } as const] : [],
    of.rollOut(controlPlanes, "approver"),
    of.clusterStep("join"),
    ...addons.filter(({ addon }) => addon !== calico).map((chosen) => of.addon(chosen)),
    retirementActions(plan),
  ];
  const stages = withoutRepeats(await Promise.all(pending));
  const ofDeletes = rotation ? [IDLE_DELETES] : await notesOnDeletes(name, of.resources);
  const notes = [...(isRotating ? [PASSES] : []), ...(mayLoseLease(stages.flat()) ? [LEASES] : []), ...ofDeletes];
  return { stages, api: apiDuring(plan, stages.flat()), notes };
}

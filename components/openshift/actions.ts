/** The plan of an OpenShift cluster, in the order of its runbook. Nothing is declared here. */
import { bastionOf, bootingAs, fullName } from "../../core/config/openshift";
import { hasBegun } from "../../core/plan";
import { API_STAYS_UP, type Action, type RunPlan } from "../../core/plan/actions";
import type { OpenShiftPlan } from "../../core/plan/openshift";
import type { Payload } from "../../core/steps/spec";
import { actionsOfStep, repairsOf } from "../hosts/actions";
import { ownResources } from "../state";
import { balancerStep } from "./bastion/balancer";
import { dnsStep, recordsStep } from "./bastion/dns";
import { toolsStep } from "./bastion/tools";
import { webStep } from "./bastion/web";
import { movesMonitoring } from "./infra-nodes/facts";
import { configureSecrets, configureStep, isConfigured } from "./install/configure";
import { noProxyOf } from "./install/render";

async function bastionActions(plan: OpenShiftPlan): Promise<Action[]> {
  const { cluster } = plan;
  const [bastion, site] = [bastionOf(cluster), { plan, noProxy: noProxyOf(cluster) }];
  if (!hasBegun(plan, bastion, "tools")) return [{ action: "install", host: bastion.name, reason: "as the bastion" }];
  const steps = [toolsStep(cluster), dnsStep(plan), recordsStep(cluster), balancerStep(plan)];
  // Its secrets come from the Ignition files, which the plan does not know, and its unit reads none of them.
  const web = actionsOfStep(site, bastion, webStep(plan), { areSecretsKnown: false });
  const actions = await Promise.all([...steps.map((step) => actionsOfStep(site, bastion, step)), web]);
  return [...repairsOf(plan, bastion, "claim"), ...actions.flat()];
}

async function configureActions(plan: OpenShiftPlan): Promise<Action[]> {
  const { cluster } = plan;
  const step = { ...configureStep(cluster), secrets: (): Payload => configureSecrets(cluster) };
  const bastion = bastionOf(cluster);
  const isDue = hasBegun(plan, bastion, step.name)
    ? (await actionsOfStep({ plan, noProxy: noProxyOf(cluster) }, bastion, step)).length > 0
    : isConfigured(cluster);
  const reason = "logins, the routers' certificate and the registry's storage follow the stack file";
  return isDue ? [{ action: "apply", unit: "cluster settings", reason }] : [];
}

export async function openshiftActions(
  name: string,
  plan: OpenShiftPlan,
): Promise<Pick<RunPlan, "stages" | "api" | "notes">> {
  const { cluster, isInstalled, joiners, renewers, leavers } = plan;
  const installs = (role: "bootstrap" | "master" | "worker"): Action[] =>
    bootingAs(cluster, role)
      .filter((host) => (role === "bootstrap" ? !isInstalled : joiners.includes(host.name)))
      .map((host) => ({
        action: "install",
        host: host.name,
        reason: `as ${role}, which overwrites its disk when it boots`,
      }));
  const retired = (isInstalled ? [] : bootingAs(cluster, "bootstrap")).map(({ name: host }): Action => ({
    action: "stop",
    host,
    unit: "machine",
    reason: "once bootstrap is over",
  }));
  const domain = fullName(cluster, { name: "" });
  const leaving = leavers.flatMap((leaver, wave): Action[] => {
    const shared = { host: leaver.name.slice(0, -domain.length), reason: "it leaves the cluster", wave };
    return [
      { ...shared, action: "drain" },
      { ...shared, action: "delete", unit: "Node" },
      ...(leaver.isVm ? [] : [{ ...shared, action: "stop", unit: "machine" } as const]),
    ];
  });
  const hasMoved = (await ownResources(name)).some(({ urn }) => urn.includes("slipway:index:InfraNodeMigration$"));
  const movers = [
    "routers",
    "image registry",
    ...(movesMonitoring(cluster.infra?.nodes.length ?? 0) ? ["monitoring"] : []),
  ];
  const moves = (cluster.infra && !hasMoved ? movers : []).map((unit): Action => ({
    action: "apply",
    unit,
    reason: "moved to the infra nodes",
  }));

  const renewals = renewers.map((host): Action => ({
    action: "update",
    host,
    unit: "certificates",
    reason: "its kubelet asks for new ones",
  }));

  const ofBastion = await bastionActions(plan);
  const isBalancerAway =
    cluster.openshift.balancer === undefined &&
    ofBastion.some(({ action, unit }) => action === "install" || (action === "restart" && unit === "slipway-haproxy"));
  const outage = { staysUp: false, sentence: "The API is out of reach until the bastion's HAProxy has started." };
  return {
    stages: [
      ofBastion,
      [...installs("bootstrap"), ...installs("master")],
      retired,
      [...installs("worker"), ...renewals],
      await configureActions(plan),
      moves,
      leaving,
    ],
    api: isInstalled ? (isBalancerAway ? outage : API_STAYS_UP) : undefined,
    notes: [],
  };
}

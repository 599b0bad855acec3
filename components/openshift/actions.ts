/** The plan of an OpenShift cluster, in the order of its runbook. Nothing is declared here. */
import { bastionOf, bootingAs, fullName } from "../../core/config/openshift";
import { hasBegun } from "../../core/plan";
import { API_STAYS_UP, type Action, type RunPlan } from "../../core/plan/actions";
import type { OpenShiftPlan } from "../../core/plan/openshift";
import { actionsOfStep, repairsOf } from "../hosts/actions";
import { ownResources } from "../state";
import { balancerStep } from "./bastion/balancer";
import { dnsStep, recordsStep } from "./bastion/dns";
import { toolsStep } from "./bastion/tools";
import { webStep } from "./bastion/web";
import { noProxyOf } from "./install/render";

async function bastionActions(plan: OpenShiftPlan): Promise<Action[]> {
  const { cluster } = plan;
  const [bastion, site] = [bastionOf(cluster), { plan, noProxy: noProxyOf(cluster) }];
  if (!hasBegun(plan, bastion, "tools")) return [{ action: "install", host: bastion.name, reason: "as the bastion" }];
  const steps = [toolsStep(cluster), dnsStep(cluster), recordsStep(cluster), balancerStep(plan)];
  // Its secrets come from the Ignition files, which the plan does not know, and its unit reads none of them.
  const web = actionsOfStep(site, bastion, webStep(plan), { areSecretsKnown: false });
  const actions = await Promise.all([...steps.map((step) => actionsOfStep(site, bastion, step)), web]);
  return [...repairsOf(plan, bastion, "claim"), ...actions.flat()];
}

export async function openshiftActions(
  name: string,
  plan: OpenShiftPlan,
): Promise<Pick<RunPlan, "stages" | "api" | "notes">> {
  const { cluster, isInstalled, joiners, leavers } = plan;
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
  const moves = (cluster.infra && !hasMoved ? ["routers", "image registry", "monitoring"] : []).map((unit): Action => ({
    action: "apply",
    unit,
    reason: "moved to the infra nodes",
  }));

  const ofBastion = await bastionActions(plan);
  const isBalancerAway = ofBastion.some(
    ({ action, unit }) => action === "install" || (action === "restart" && unit === "slipway-haproxy"),
  );
  const outage = { staysUp: false, sentence: "The API is out of reach until the bastion's HAProxy has started." };
  return {
    stages: [ofBastion, [...installs("bootstrap"), ...installs("master")], retired, installs("worker"), leaving, moves],
    api: isInstalled ? (isBalancerAway ? outage : API_STAYS_UP) : undefined,
    notes: [],
  };
}

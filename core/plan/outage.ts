import { withRole } from "../config";
import type { Plan } from ".";
import { API_STAYS_UP, type Action, type RunPlan } from "./actions";
import { clusterNodes } from "./facts";

/** Whether the API's clients are left with no server at some point of these actions. */
export function apiDuring({ cluster, inspections, isBootstrapped }: Plan, actions: readonly Action[]): RunPlan["api"] {
  if (!isBootstrapped) return undefined;
  const takeovers = actions.filter(({ action }) => action === "take-over");
  if (clusterNodes(inspections) === undefined && takeovers.length === 0)
    return { staysUp: false, sentence: "The API does not answer now." };
  const [controlPlanes, members] = [withRole(cluster, "control-plane"), withRole(cluster, "etcd")];
  const { virtualIp, address } = cluster.kubernetes.endpoint;
  const restarts = actions.filter(({ action }) => action === "restart");
  const goesDown = (when: string): RunPlan["api"] => ({ staysUp: false, sentence: `The API goes down while ${when}.` });

  const named = controlPlanes.find(
    (host) => host.address === (address ?? controlPlanes[0]?.address) || controlPlanes.length === 1,
  );
  const vital = [...(named ? [named] : []), ...(members.length < 3 ? members : [])];
  const away = takeovers.find(({ host }) => vital.some(({ name }) => name === host));
  if (away) return goesDown(`${away.host} is taken over`);
  if (controlPlanes.length === 1 || (virtualIp ?? address) === undefined) {
    const needed = ["kube-apiserver", "etcd", ...(virtualIp ? ["slipway-haproxy", "slipway-keepalived"] : [])];
    const hit = restarts.find(({ host, unit = "" }) => host === controlPlanes[0]?.name && needed.includes(unit));
    if (hit && controlPlanes.length === 1) return goesDown(`its only ${hit.unit} restarts`);
    if (hit) return goesDown(`${hit.unit} restarts on ${hit.host}, the only server that the kubeconfig names`);
  }
  const losesQuorum = members.length < 3 && restarts.some(({ unit }) => unit === "etcd");
  return losesQuorum ? goesDown("etcd restarts, since it has no member to spare") : API_STAYS_UP;
}

import type { OpenShiftPlan } from "../../../core/plan/openshift";

/**
 * `NAME=ADDRESS` of each node that leaves. Its routers serve until it is drained, so the balancer and DNS keep it when
 * their steps first run, and drop it when those are replayed.
 */
export function untilDrained({ cluster, leavers }: OpenShiftPlan): string[] {
  return leavers
    .filter((leaver) => !cluster.hosts.some(({ address }) => address === leaver.address))
    .map(({ name, address }) => `${name}=${address}`);
}

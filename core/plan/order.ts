import type { Host } from "../config";
import { factsOf, type Sightings } from "./facts";

const MOST_WORKERS_AT_ONCE = 10;

export interface Order {
  /** Nothing runs on these yet, or nothing will be done to them, so they wait for nobody. */
  readonly free: readonly Host[];
  /** Each wave waits for the one before it. */
  readonly waves: readonly (readonly Host[])[];
}

/**
 * Live control planes and etcd members go one at a time, the unhealthy first, since a change cannot make them worse.
 * Live workers follow, a fifth of them at a time.
 * @param isLive Whether what is about to change already serves on that host.
 */
export function orderOf(hosts: readonly Host[], sightings: Sightings, isLive: (host: Host) => boolean): Order {
  const live = hosts.filter(isLive);
  const isVital = (host: Host): boolean => host.roles.some((role) => role !== "worker");
  const health = (host: Host): number => Number(factsOf(sightings, host.name)?.healthy);
  const vital = live.filter(isVital).sort((one, other) => health(one) - health(other));
  const workers = live.filter((host) => !isVital(host));
  const size = Math.min(MOST_WORKERS_AT_ONCE, Math.ceil(workers.length / 5));
  const batches = workers.flatMap((_, index) => (index % size === 0 ? [workers.slice(index, index + size)] : []));
  return { free: hosts.filter((host) => !isLive(host)), waves: [...vital.map((host) => [host]), ...batches] };
}

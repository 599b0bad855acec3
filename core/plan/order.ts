import type { Host } from "../config";

export interface Order {
  /** Nothing runs on these yet, or nothing will be done to them, so they wait for nobody. */
  readonly free: readonly Host[];
  /** Each wave waits for the one before it. */
  readonly waves: readonly (readonly Host[])[];
}

export interface Pace {
  /** A number of workers, or their share with a `%`. */
  readonly maxUnavailable: string;
  /** Whether what is about to change already serves on that host. */
  isLive(host: Host): boolean;
  isHealthy(host: Host): boolean;
}

/**
 * Live control planes and etcd members go one at a time, the unhealthy first, since a change cannot make them worse.
 * Live workers follow in batches.
 */
export function orderOf(hosts: readonly Host[], { maxUnavailable, isLive, isHealthy }: Pace): Order {
  const live = hosts.filter(isLive);
  const isControlPlaneOrEtcd = (host: Host): boolean => host.roles.some((role) => role !== "worker");
  const controlPlanesAndEtcd = live
    .filter(isControlPlaneOrEtcd)
    .sort((one, other) => Number(isHealthy(one)) - Number(isHealthy(other)));
  const workers = live.filter((host) => !isControlPlaneOrEtcd(host));
  const most = parseInt(maxUnavailable);
  const size = maxUnavailable.endsWith("%") ? Math.max(1, Math.floor((workers.length * most) / 100)) : most;
  const batches = workers.flatMap((_, index) => (index % size === 0 ? [workers.slice(index, index + size)] : []));
  return {
    free: hosts.filter((host) => !isLive(host)),
    waves: [...controlPlanesAndEtcd.map((host) => [host]), ...batches],
  };
}

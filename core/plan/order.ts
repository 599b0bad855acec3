import { isControlPlaneOrEtcd, type Host } from "../config";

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

function waveSize(workers: number, maxUnavailable: string): number {
  const most = parseInt(maxUnavailable);
  return maxUnavailable.endsWith("%") ? Math.max(1, Math.floor((workers * most) / 100)) : most;
}

/** Each node of a wave would depend on each of the wave before. After a larger wave than this they share one dependency. */
export const SMALL_WAVE = 3;

/** The most large waves that another can follow, however many of the workers are in service. */
export function mostLargeWaves(workers: number, maxUnavailable: string): number {
  const counts = Array.from({ length: workers }, (_, index) => {
    const size = waveSize(index + 1, maxUnavailable);
    return size > SMALL_WAVE ? Math.floor(index / size) : 0;
  });
  return Math.max(0, ...counts);
}

/**
 * Live control planes and etcd members go one at a time, the unhealthy first, since a change cannot make them worse.
 * Live workers follow in batches.
 */
export function orderOf(hosts: readonly Host[], { maxUnavailable, isLive, isHealthy }: Pace): Order {
  const live = hosts.filter(isLive);
  const controlPlanesAndEtcd = live
    .filter(isControlPlaneOrEtcd)
    .sort((one, other) => Number(isHealthy(one)) - Number(isHealthy(other)));
  const workers = live.filter((host) => !isControlPlaneOrEtcd(host));
  const size = waveSize(workers.length, maxUnavailable);
  const batches = workers.flatMap((_, index) => (index % size === 0 ? [workers.slice(index, index + size)] : []));
  return {
    free: hosts.filter((host) => !isLive(host)),
    waves: [...controlPlanesAndEtcd.map((host) => [host]), ...batches],
  };
}

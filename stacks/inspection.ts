/** The inspection of hosts, some of which may still be being made. */
import * as pulumi from "@pulumi/pulumi";
import { Refusal, type BuiltCluster, type Host } from "../core/config";
import { inspect, pinned, type Survey } from "../core/inspect";
import { inspectOnceBooted } from "../core/inspect/first-boot";
import type { Route } from "../core/inspect/login";
import type { Inspection, SiteRecord } from "../core/plan";
import type { Findings } from "../core/plan/host-checks";
import { withoutOldHostKeys } from "../core/plan/vm-ownership";
import { runErrorOf } from "./refusal";
import { warn, type Context, type Machines, type Started } from "./site";

/** A new host whose settings come from another resource may not exist in a preview, and may still be booting in a run. */
export async function inspectHosts(
  { cluster, absent, vms }: Pick<Machines<BuiltCluster>, "cluster" | "absent" | "vms">,
  record: SiteRecord | undefined,
  { sourcesOf }: Context,
): Promise<Survey> {
  const survey = await inspect(
    cluster,
    record && vms ? withoutOldHostKeys(record, (host) => vms.places.get(host)?.birth) : record,
    absent,
  );
  const [inspections, routes] = [new Map(survey.inspections), new Map(survey.routes)];
  const awaited = cluster.hosts.map(async (host) => {
    const route = routes.get(host.name);
    const isExpected = record?.nodes[host.name] === undefined && sourcesOf?.(host.name).length;
    const [first, isPreview] = [inspections.get(host.name), pulumi.runtime.isDryRun()];
    // A host that refuses the login is up, so a preview reports that. In a run cloud-init may be about to add the key.
    if (!isExpected || route === undefined || first?.state !== "unreachable" || (first.refused && isPreview)) return;
    void pulumi.log.info(
      `${host.name}: ${isPreview ? "it does not answer yet, so the run will wait for it and check it" : "waiting for its first boot"}`,
    );
    const inspection: Inspection = isPreview ? { state: "absent" } : await inspectOnceBooted(cluster, host, route);
    inspections.set(host.name, inspection);
    routes.set(host.name, pinned(route, inspection));
  });
  await Promise.all(awaited);
  return { inspections, routes };
}

/** Gives each machine's route, once it has started and, if it is new, has passed the checks that the plan could not make. */
export function checkedRoutes(
  { cluster, absent }: Pick<Machines<BuiltCluster>, "cluster" | "absent">,
  started: Started | undefined,
  routes: ReadonlyMap<string, Route>,
  check: (host: Host, inspection: Inspection) => Findings,
): Map<string, pulumi.Output<Route>> {
  const checkNew = async (host: Host, route: Route): Promise<Route> => {
    void pulumi.log.info(`${host.name}: waiting for its first boot`);
    const inspection = await inspectOnceBooted(cluster, host, route);
    const { faults, warnings } = check(host, inspection);
    warn(warnings);
    if (faults.length > 0) throw runErrorOf(new Refusal(faults));
    return pinned(route, inspection);
  };
  const checked = cluster.hosts.flatMap((host) => {
    const [machine, route] = [started?.get(host.name), routes.get(host.name)];
    if (machine === undefined || route === undefined) return [];
    const isNew = absent.has(host.name) && !pulumi.runtime.isDryRun();
    return [[host.name, machine.apply(async () => (isNew ? checkNew(host, route) : route))] as const];
  });
  return new Map(checked);
}

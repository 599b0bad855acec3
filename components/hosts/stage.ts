/**
 * The one operation that claims the hosts and sends them their scripts, staged files and bundled downloads. It restarts
 * nothing. A Command for each host would keep a copy of all that in the state, which Pulumi writes at every step.
 */
import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import type { SitePlan } from "../../core/plan";
import { someOf } from "../../core/plan/plan-text";
import { claimOf } from "../../core/steps/claim";
import { invocationOf, transportOf } from "../../core/steps/invocation";
import type { Call, Operation } from "../../core/steps/operation";
import type { Carried } from "../../core/steps/push";
import { ifKnown } from "../outputs";
import type { Work } from "./operation-command";

export interface Staging {
  readonly host: Host;
  readonly route: pulumi.Output<Route>;
  readonly provider?: string;
  readonly staged: pulumi.Output<readonly string[]>;
  readonly carried: readonly Carried[];
}

/** Gives no calls for a host that has it all. A preview may not know a certificate yet, and the host then needs it. */
async function callsFor(plan: SitePlan, staging: Staging): Promise<((route: Route) => Call)[]> {
  const { host, provider, carried } = staging;
  const staged = await ifKnown(staging.staged);
  const claim = claimOf(plan, host, { provider, staged });
  const pin = carried.map(({ url, sum }) => `${url} ${sum}`);
  const check = pin.length > 0 ? invocationOf(plan, host, { name: "binaries", settings: { pin } }) : undefined;

  const calls: ((route: Route) => Call)[] = [];
  if (claim.isDue || staged === undefined) calls.push((route) => ({ host: host.name, ...claim.on(route) }));
  if (check?.isDue) {
    calls.push(
      () => ({ host: host.name, carried, doing: `Sending ${host.name} its files` }),
      (route) => {
        const { command, input } = transportOf(plan, host, route, check);
        return { host: host.name, command, input: input({}) };
      },
    );
  }
  return calls;
}

export async function stageWork(plan: SitePlan, all: readonly Staging[]): Promise<Omit<Work, "after">> {
  const present = all.filter(({ host }) => plan.inspections.get(host.name)?.state !== "unreachable");
  const tasks = await Promise.all(present.map(async (each) => ({ ...each, calls: await callsFor(plan, each) })));
  const due = tasks.filter(({ calls }) => calls.length > 0);
  const names = due.map(({ host }) => host.name);
  const order = pulumi.all(due.map(({ route }) => route)).apply((routes): Operation => ({
    clusterId: plan.clusterId,
    routes: Object.fromEntries(names.map((name, index) => [name, routes[index] as Route])),
    waves: [due.map(({ calls }, index) => calls.map((callOn) => callOn(routes[index] as Route)))],
  }));
  const summary = due.length > 0 ? [`Staging files on ${someOf(names)}`] : [];
  return { verb: "errand", summary, order };
}

/**
 * The one operation that claims the hosts and sends them their scripts, staged files and bundled downloads. It restarts
 * nothing. A Command for each host would keep a copy of all that in the state, which Pulumi writes at every step.
 */
import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../core/config";
import type { Route } from "../../core/inspect/login";
import { factsOf, type SitePlan } from "../../core/plan";
import { claimOf } from "../../core/steps/claim";
import { invocationOf, transportOf } from "../../core/steps/invocation";
import type { Call, Operation } from "../../core/steps/operation";
import type { Carried } from "../../core/steps/push";
import { ifKnown } from "../outputs";
import { warnOfDrift } from "./drift";
import type { Work } from "./operation-command";

export interface Staging {
  readonly host: Host;
  readonly route: pulumi.Output<Route>;
  readonly provider?: string;
  readonly staged: pulumi.Output<readonly string[]>;
  readonly carried: readonly Carried[];
}

const MOST_NAMED = 8;

/** Gives no calls for a host that has it all. A preview may not know a certificate yet, and the host then needs it. */
async function callsFor(plan: SitePlan, staging: Staging): Promise<((route: Route) => Call)[]> {
  const { host, provider, carried } = staging;
  const staged = await ifKnown(staging.staged);
  const claim = claimOf(plan, host, { provider, staged });
  const pin = carried.map(({ url, sum }) => `${url} ${sum}`);
  const check = pin.length > 0 ? invocationOf(plan, host, { name: "binaries", settings: { pin } }) : undefined;
  warnOfDrift(host, { name: "claim", drift: factsOf(plan.inspections, host.name)?.steps.claim?.drift ?? [] });

  const calls: ((route: Route) => Call)[] = [];
  if (claim.isDue || staged === undefined) calls.push((route) => ({ host: host.name, ...claim.on(route) }));
  if (check?.isDue) {
    warnOfDrift(host, check);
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
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  const order = pulumi.all(due.map(({ route }) => route)).apply((routes): Operation => ({
    clusterId: plan.clusterId,
    routes: Object.fromEntries(names.map((name, index) => [name, routes[index] as Route])),
    waves: [due.map(({ calls }, index) => calls.map((callOn) => callOn(routes[index] as Route)))],
  }));
  const summary = due.length > 0 ? [`Staging files on ${names.slice(0, MOST_NAMED).join(", ")}${more}`] : [];
  return { verb: "errand", summary, order };
}

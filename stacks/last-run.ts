import * as pulumi from "@pulumi/pulumi";
import { ClusterIdentity } from "../components";
import { ifKnown } from "../components/outputs";
import { ownStackName } from "../components/state";
import { refuseIfAny, type Site } from "../core/config";
import { readRecord, type Platform, type SiteRecord } from "../core/plan";
import { lastRunOf, type StackOutputs } from "../core/plan/cluster-state";
import { identityProblems } from "../core/plan/keys";
import type { Context, Known } from "./site";

/** As the last successful run left them. */
export async function lastOutputs(name: string): Promise<StackOutputs> {
  return (await ifKnown(new pulumi.StackReference(`${name}-record`, { name: ownStackName() }).outputs)) ?? {};
}

/** Declares the cluster's identity, and reads what the last run recorded of it. */
export async function recall<R extends SiteRecord>(
  name: string,
  { hosts }: Site,
  platform: Platform,
  { opts, outputs }: Context,
): Promise<Known & { readonly record?: R; readonly retained?: unknown }> {
  // It takes no parent and so no alias. Objects are `deletedWith` it, and before 3.138 Pulumi corrupts the state when such a resource moves.
  const identity = new ClusterIdentity(name);
  const [clusterId, last] = await Promise.all([identity.clusterId(), outputs ?? lastOutputs(name)]);
  const run = lastRunOf(last, { name, clusterId, addresses: hosts.map(({ address }) => address) });
  const record = readRecord<R>(run.record, platform);
  refuseIfAny(identityProblems(clusterId, record));
  return { identity, clusterId, record, retained: run.retained, opts };
}

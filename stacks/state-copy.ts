/** The copy of the state's keys and of the stack file that a run leaves in the S3 store. */
import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { allConfig } from "@pulumi/pulumi/runtime/config";
import type { ClusterIdentity } from "../components";
import { operationCommand } from "../components/hosts/operation-command";
import { ifKnown } from "../components/outputs";
import { ownStackName } from "../components/state";
import { Refusal, keyProblem, messageOf, type S3Store } from "../core/config";
import { readText } from "../core/config/files";
import type { Plan } from "../core/plan";
import type { Action } from "../core/plan/actions";
import { STATE_FORMAT, type LastRun } from "../core/plan/cluster-state";
import { sha256 } from "../core/steps/spec";
import { passphraseOf } from "../core/supply/backup-file";
import { stateCopies } from "../core/supply/stored-backups";
import { STACK_FILE_CLUSTER, warn } from "./site";

export interface StateCopyPlan {
  readonly store: S3Store & { readonly keep: number };
  readonly clusterId: string;
  readonly generation: number;
  readonly digest: string;
  /** Empty if the store has this copy already. */
  readonly actions: readonly Action[];
  /** Those of a cluster in a program of the user's own. */
  readonly args?: object;
}

/** A store that is down must not stand in the way of a repair, and `status` reports a copy that is missing. */
async function isStored({
  store,
  clusterId,
  generation,
  digest,
}: Omit<StateCopyPlan, "actions">): Promise<boolean | undefined> {
  try {
    const newest = (await stateCopies(store, clusterId)).at(-1);
    return newest?.generation === generation && newest.digest === digest;
  } catch (error) {
    const what = `${messageOf(error)}, so this run keeps no copy of the state there`;
    return void warn([keyProblem("etcd.backup.s3", what, "This machine must reach the store too")]);
  }
}

function requirePassphrase(): void {
  try {
    passphraseOf({});
  } catch {
    const problem = keyProblem(
      "etcd.backup.s3",
      "the run has no passphrase to encrypt its copy of the state with",
      "Set SLIPWAY_BACKUP_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE",
    );
    if (!pulumi.runtime.isDryRun()) throw new Refusal([problem]);
    warn([problem]);
  }
}

export async function planStateCopy(
  name: string,
  plan: Plan,
  identity: ClusterIdentity,
  args?: object,
): Promise<StateCopyPlan | undefined> {
  const { cluster, clusterId, versions, record, joiners } = plan;
  const store = cluster.etcd.backup?.s3;
  if (store === undefined) return undefined;
  const file = `Pulumi.${pulumi.getStack()}.yaml`;
  const text = existsSync(file) ? readText(file).replaceAll("\r", "") : "";
  // The digest is in the copy's name, and the args may hold a password that could be guessed from it.
  const salt = (await ifKnown(identity.secret("state copies"))) ?? "";
  const digest = sha256(salt, text, JSON.stringify([args, versions])).slice(0, 12);
  const isStackFile = name === STACK_FILE_CLUSTER && Object.keys(allConfig()).some((key) => key.startsWith("slipway:"));
  const copy = { store, clusterId, generation: cluster.pki.generation, digest, args: isStackFile ? undefined : args };
  const stored = await isStored(copy);
  // A host that joins may have a new host key, which the record holds.
  if (stored === undefined || (stored && record !== undefined && joiners.length === 0)) return { ...copy, actions: [] };
  requirePassphrase();
  return {
    ...copy,
    actions: [{ action: "snapshot", unit: "state", reason: `an encrypted copy goes to the bucket ${store.bucket}` }],
  };
}

/** @param run What the stack's outputs will hold, which Pulumi writes only after the last resource. */
export function copyState(
  name: string,
  { actions, args, ...copy }: StateCopyPlan,
  run: { readonly [Key in keyof LastRun]: pulumi.Input<unknown> },
  {
    authority,
    after,
    parent,
  }: {
    readonly authority: pulumi.Input<string>;
    readonly after: readonly pulumi.Resource[];
    readonly parent: pulumi.Resource;
  },
): pulumi.Resource {
  const { retained: vault, ...others } = run;
  const outputs = args ? { [name]: { slipwayState: STATE_FORMAT, name, args, ...run } } : { ...others, vault };
  const summary = actions.map(() => `Copying the state to the bucket ${copy.store.bucket}`);
  const order = pulumi.secret({ ...copy, stack: ownStackName(), authority, outputs });
  return operationCommand(`${name}-state-copy`, { verb: "state-copy", summary, order, after }, parent);
}

/** The work of a run's last operation, which copies the state and the stack file to the S3 store. */
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refuse, type S3Store } from "../core/config";
import { passphraseOf, writeBackup } from "../core/supply/backup-file";
import { deleteObject, putObject } from "../core/supply/s3";
import { stateCopies, stateCopyKey, type StateCopy } from "../core/supply/stored-backups";
import { asSecret, revealed, type State } from "./exported-state";
import { withPrivateFolder } from "./scratch";
import { pulumi } from "./stack";
import { stackFileOf } from "./stack-file-copy";

export interface StateCopyOrder extends Pick<StateCopy, "clusterId" | "generation" | "digest"> {
  readonly store: S3Store & { readonly keep: number };
  readonly stack: string;
  /** The certificate of the cluster's CA, by which a state is known to have this run's keys. */
  readonly authority: string;
  readonly outputs: Readonly<Record<string, unknown>>;
}

export async function copyState({ store, stack, outputs, authority, ...copy }: StateCopyOrder): Promise<void> {
  const state = JSON.parse(await pulumi({ stack }, "stack", "export", "--show-secrets")) as State;
  const resources = state.deployment?.resources ?? [];
  const root = resources.find(({ type }) => type === "pulumi:pulumi:Stack");
  const isWritten = JSON.stringify(revealed(JSON.stringify(resources.filter((each) => each !== root)))).includes(
    JSON.stringify(authority),
  );
  if (root === undefined || !isWritten)
    refuse(
      "the state",
      "Pulumi has not written this run's keys to it yet",
      "Run pulumi up again, without PULUMI_SKIP_CHECKPOINTS",
    );
  const others = Object.entries(root.outputs ?? {}).filter(([, value]) => {
    const { record } = (revealed(JSON.stringify(value)) ?? {}) as { record?: { clusterId?: string } };
    return record?.clusterId !== copy.clusterId;
  });
  root.outputs = Object.fromEntries([
    ...others,
    ...Object.entries(outputs).map(([key, value]) => [key, asSecret(value)] as const),
  ]);

  const time = new Date().toISOString();
  const contents = {
    clusterId: copy.clusterId,
    stack: stack.split("/").at(-1) ?? stack,
    created: time,
    state,
    stackFile: await stackFileOf(stack),
  };
  await withPrivateFolder(tmpdir(), async (folder) => {
    await writeBackup(join(folder, "copy"), passphraseOf({}), contents);
    await putObject(store, stateCopyKey(store, { ...copy, time }), join(folder, "copy"));
  });
  for (const { key } of (await stateCopies(store, copy.clusterId)).slice(0, -store.keep))
    await deleteObject(store, key);
}

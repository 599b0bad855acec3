import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { extract } from "tar";
import { refuse } from "../core/config";
import { isWholeSnapshot, passphraseOf, readBackup, type PassphraseOptions } from "../core/supply/backup-file";
import { withPrivateFolder } from "./scratch";

/** It needs no stack and no cluster, since both may be lost. */
export async function unpack(file: string, target: string, options: PassphraseOptions): Promise<void> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    refuse(file, "there is no such file", "Give a backup's path");
  if (existsSync(target)) refuse(target, "it exists", "Give a new folder's name");
  if (!existsSync(dirname(target))) refuse(target, "the folder above it does not exist", "Make that folder");
  await withPrivateFolder(dirname(target), async (scratch) => {
    const [data, folder] = [join(scratch, "data"), join(scratch, "unpacked")];
    await readBackup(file, passphraseOf(options), data);
    if (statSync(data).size === 0) refuse(file, "it holds no snapshot", "Give another backup");
    mkdirSync(folder, { mode: 0o700 });
    // A Kubernetes cluster's backup holds the snapshot itself, and an OpenShift cluster's an archive.
    if (await isWholeSnapshot(data)) renameSync(data, join(folder, "snapshot.db"));
    else await extract({ file: data, cwd: folder, strict: true, preserveOwner: false });
    renameSync(folder, target);
  });
  console.log(`${target} now has ${readdirSync(target).join(" and ")}, with the cluster's secrets unencrypted.`);
}

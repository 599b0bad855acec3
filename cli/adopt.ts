import { existsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { Refusal, refuse } from "../core/config";
import { readText } from "../core/config/files";
import { allFacts, factsOf, type ClusterRecord } from "../core/plan";
import { statesIn, topLevelRun } from "../core/plan/cluster-state";
import { ownershipProblem } from "../core/plan/ownership";
import { passphraseOf, readBackup, type PassphraseOptions } from "../core/supply/backup-file";
import { isSecret, revealed, type State } from "./exported-state";
import { fileOf, hasStackFile, putStackFileBack } from "./stack-file-copy";
import { fetchStateCopy, isInStore, type StoreOptions } from "./store";
import { withPrivateFolder } from "./scratch";
import { lookAt, pulumi, withPulumi, withSite, type SiteStack, type Stack, type StackOptions } from "./stack";

/** The cluster may have been upgraded or rotated since the backup, which the control planes have recorded. */
async function updatedRecord(stack: Stack, record: ClusterRecord): Promise<ClusterRecord> {
  const { inspections } = await lookAt({ ...stack, record });
  const foreign = stack.cluster.hosts.flatMap((host) => {
    const facts = factsOf(inspections, host.name);
    return (facts && ownershipProblem(host, facts, record.clusterId)) ?? [];
  });
  if (foreign.length > 0) throw new Refusal(foreign);
  const immutable = allFacts(inspections).flatMap((facts) => facts.immutable ?? []);
  const newer = immutable.find(({ generation }) => generation !== record.generation);
  if (newer) {
    const what = `it has CAs of generation ${record.generation}, but the cluster has ${newer.generation}`;
    refuse("the backup", what, "Give one that was taken after the rotation");
  }
  const claimed = allFacts(inspections).filter((facts) => facts.ownerFile).length;
  console.log(`${claimed} of ${stack.cluster.hosts.length} hosts belong to cluster ${record.clusterId}.`);
  return { ...record, versions: immutable[0]?.versions ?? record.versions };
}

/** The state is encrypted anew on import, for the passphrase or key service that the stack has now. */
function secretsProvider(stack: string): object | undefined {
  const {
    encryptionsalt: salt,
    secretsprovider: url,
    encryptedkey,
  } = parse(readText(fileOf(stack))) as Record<string, string>;
  if (encryptedkey) return { type: "cloud", state: { url, encryptedkey } };
  return salt ? { type: "passphrase", state: { salt } } : undefined;
}

async function adoptFrom(file: string, folder: string, given: StackOptions & PassphraseOptions): Promise<void> {
  const contents = await readBackup(file, passphraseOf(given), join(folder, "snapshot"));
  const options = { stack: given.stack ?? contents.stack };
  const [name, was] = [options.stack, contents.stack].map((each) => each.split("/").at(-1));
  if (name !== was) refuse("--stack", `it is ${name}, but the backup is of ${was}`, `Use ${was}`);
  const lacking = (): never => refuse(fileOf(options.stack), "it is not in this folder", "Put the stack file back");
  const stackFile = hasStackFile(options.stack)
    ? undefined
    : (contents.stackFile ?? (existsSync(fileOf(options.stack)) ? undefined : lacking()));
  await pulumi(options, "stack", "select", "--create");
  const now = JSON.parse(await pulumi(options, "stack", "export")) as State;
  if (now.deployment?.resources?.some(({ type }) => type.startsWith("command:"))) {
    refuse(`the stack ${name}`, "it has state of its own, which would be lost", "Adopt only into an empty stack");
  }

  if (stackFile) await putStackFileBack(options.stack, stackFile);

  const state = contents.state as Required<State>;
  const stored = state.deployment.resources?.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
  const outputs = revealed(JSON.stringify(stored)) as Record<string, unknown>;
  const own = statesIn(outputs).find(({ record }) => record.clusterId === contents.clusterId);
  if ((own ?? topLevelRun(outputs)).record === undefined)
    refuse(file, "its state has no cluster", "Give another backup");
  const adoptInto = async (stack: SiteStack): Promise<void> => {
    // Of an OpenShift cluster, the next run finds out by itself what has changed since.
    const record =
      "openshift" in stack.cluster ? stack.record : await updatedRecord(stack as Stack, stack.record as ClusterRecord);
    const key = own ? (Object.keys(outputs).find((each) => outputs[each] === own) ?? "") : "record";
    const [was, value] = [stored[key], own ? { ...own, record } : record];
    stored[key] = isSecret(was) ? { ...was, plaintext: JSON.stringify(value) } : value;
    state.deployment.secrets_providers =
      now.deployment?.secrets_providers ?? secretsProvider(options.stack) ?? state.deployment.secrets_providers;
    delete state.deployment.pending_operations;
    writeFileSync(join(folder, "state.json"), JSON.stringify(state));
    await pulumi(options, "stack", "import", "--file", join(folder, "state.json"));
  };
  await withSite({ ...options, cluster: contents.clusterId }, adoptInto, outputs);
  console.log(`The stack ${name} has its state of ${contents.created} again. Run pulumi up to catch up.`);
}

export async function adopt(file: string, options: StackOptions & PassphraseOptions & StoreOptions): Promise<void> {
  if (!isInStore(file) && !existsSync(file)) refuse(file, "there is no such file", "Give a backup's path");
  await withPulumi(
    () => pulumi({}, "whoami"),
    () =>
      withPrivateFolder(tmpdir(), async (folder) =>
        adoptFrom(isInStore(file) ? await fetchStateCopy(file, options, folder) : file, folder, options),
      ),
  );
}

import { createWriteStream, existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { snapshotDirectory } from "../components/operations/calls";
import { runCall } from "../core/steps/operation";
import { refuse, withRole } from "../core/config";
import type { Route } from "../core/inspect/login";
import { asRoot, rootInput, scriptFromInput } from "../core/inspect/shell";
import { withSession, withSessions } from "../core/inspect/ssh";
import { factsOf } from "../core/plan";
import { isWholeSnapshot, passphraseOf, writeBackup, type PassphraseOptions } from "../core/supply/backup-file";
import { withPrivateFolder } from "./scratch";
import { fetchClusterBackup } from "./openshift";
import { lookAt, pulumi, requireCluster, withSite, type SiteStack, type Stack, type StackOptions } from "./stack";
import { stackFileOf } from "./stack-file-copy";

const DELIMITER = "@slipway file\n";

/** A login may print a banner first. */
async function* afterDelimiter(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let before: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of chunks) {
    if (before === undefined) {
      yield chunk;
      continue;
    }
    before = Buffer.concat([before, chunk]);
    if (!before.includes(DELIMITER)) continue;
    yield before.subarray(before.indexOf(DELIMITER) + DELIMITER.length);
    before = undefined;
  }
}

async function download(route: Route, path: string, target: string): Promise<void> {
  await withSession(route, async (session) => {
    const channel = await session.start(asRoot(route, scriptFromInput([DELIMITER, path])));
    channel.stderr.resume();
    channel.end(rootInput(route, 'printf %s "$1"; cat "$2"'));
    await pipeline(channel, afterDelimiter, createWriteStream(target));
  });
}

async function fetchSnapshot(stack: Stack, target: string): Promise<void> {
  const { cluster } = stack;
  const { inspections, operation } = await lookAt(stack);
  const host = withRole(cluster, "etcd").find(({ name }) => factsOf(inspections, name)?.etcdMembers)?.name;
  const route = operation.routes[host ?? ""];
  if (host === undefined || route === undefined) refuse("etcd", "no member is healthy", "See slipway status");
  const call = { host, script: "save", settings: { kind: "backup", directory: snapshotDirectory(cluster) } };
  const said = await withSessions((sessions) => runCall(operation, call, sessions));
  await download(route, /@slipway snapshot (.*)/.exec(said)?.[1] ?? "", target);
  if (!(await isWholeSnapshot(target))) refuse(host, "its snapshot arrived damaged", "Try again");
}

/** Gives the target, unless there is nothing to fetch. */
async function fetchData(stack: SiteStack, target: string): Promise<string | undefined> {
  const { cluster } = stack;
  if ("openshift" in cluster) await fetchClusterBackup(cluster, stack, target);
  else if (!cluster.etcd.external) await fetchSnapshot(stack as Stack, target);
  else
    return void console.error(
      "warning: etcd is external, so this backup holds the keys and the state, but no snapshot.",
    );
  return target;
}

export async function backup(given: string | undefined, options: StackOptions & PassphraseOptions): Promise<void> {
  await withSite(options, async (stack) => {
    const { clusterId } = requireCluster(stack).record;
    const passphrase = passphraseOf(options);
    const name = (await pulumi(options, "stack", "--show-name")).trim();
    const created = new Date().toISOString();
    const file = given ?? `${name.split("/").at(-1)}-${created.replace(/[-:]|\.\d+/g, "")}.slipway-backup`;
    if (existsSync(file)) refuse(file, "it exists", "Give a new file's name");
    if (!existsSync(dirname(file))) refuse(file, "its folder does not exist", "Make the folder");

    await withPrivateFolder(dirname(file), async (folder) => {
      const snapshot = await fetchData(stack, join(folder, "snapshot"));
      const state: unknown = JSON.parse(await pulumi(options, "stack", "export", "--show-secrets"));
      await writeBackup(
        join(folder, "backup"),
        passphrase,
        { clusterId, stack: name, created, state, stackFile: await stackFileOf(name) },
        snapshot,
      );
      renameSync(join(folder, "backup"), file);
    });
    console.log(`Wrote ${file}. Keep it and its passphrase away from the cluster.`);
  });
}

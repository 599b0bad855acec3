/** How `adopt`, `restore` and `backup --list` use the S3 store. */
import { join } from "node:path";
import { keyProblem, messageOf, Refusal, refuse, type S3Store } from "../core/config";
import { DEFAULT_REGION, s3Values } from "../core/config/backup-schema";
import { readText } from "../core/config/files";
import type { Value } from "../core/config/values";
import { getObject } from "../core/supply/s3";
import { openSnapshot, stateCopies, storedSnapshots } from "../core/supply/stored-backups";
import { requireCluster, type Stack } from "./stack";

export interface StoreOptions {
  readonly endpoint?: string;
  readonly region?: string;
  readonly caFile?: string;
  readonly cluster?: string;
}

export const isInStore = (name: string): boolean => /^s3:/i.test(name);

const asked = <T>(work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) =>
    refuse("the backups", messageOf(error), "Check the store's address, its keys, and this machine's way to it"),
  );

/** With the stack file lost too, the store is named on the command line, and its keys in the usual variables. */
function namedStore(url: string, { endpoint, region = DEFAULT_REGION, caFile }: StoreOptions): S3Store {
  const read = (where: string, value: Value<string>, given?: string): string => {
    const { data, error } = value.safeParse(given);
    return (
      data ??
      refuse(where, given === undefined ? "it is missing" : `"${given}" is not valid`, error?.issues[0]?.message ?? "")
    );
  };
  const variable = (name: string): string =>
    process.env[name] || refuse(name, "it is not set", "Set it to the store's key");
  const [bucket, ...folders] = url.replace(/^s3:\/*/i, "").split("/");
  return {
    ...{ bucket: read(url, s3Values.bucket, bucket), prefix: read(url, s3Values.prefix, folders.join("/")) },
    ...{ endpoint: read("--endpoint", s3Values.endpoint, endpoint), region: read("--region", s3Values.region, region) },
    ...{ accessKeyId: variable("AWS_ACCESS_KEY_ID"), secretAccessKey: variable("AWS_SECRET_ACCESS_KEY") },
    ca: caFile && readText(caFile),
  };
}

/** Gives the path of the newest copy of a cluster's state. */
export async function fetchStateCopy(url: string, options: StoreOptions, folder: string): Promise<string> {
  const store = namedStore(url, options);
  const newest = new Map((await asked(stateCopies(store, options.cluster))).map((copy) => [copy.clusterId, copy]));
  const [copy, other] = newest.values();
  if (copy === undefined)
    refuse(url, "it has no copy of a cluster's state", "Give the bucket and the prefix that the stack file had");
  if (other !== undefined) {
    const clusters = [...newest.values()].map(({ clusterId, time }) => `${clusterId} (last copied ${time})`);
    refuse(url, "it has several clusters", `Give --cluster with one of ${clusters.join(", ")}`);
  }
  await asked(getObject(store, copy.key, join(folder, copy.name)));
  return join(folder, copy.name);
}

/** @param given `s3:latest`, or `s3:` and a snapshot's name. */
export async function fetchStoredSnapshot(given: string, stack: Stack, folder: string): Promise<string> {
  const store = stack.cluster.etcd.backup?.s3;
  if (store === undefined)
    throw new Refusal([keyProblem("etcd.backup.s3", "it is not set", "Set it, or give a backup's path")]);
  const [wanted, all] = [
    given.slice("s3:".length),
    await asked(storedSnapshots(store, requireCluster(stack).record.clusterId)),
  ];
  const found = wanted.toLowerCase() === "latest" ? all.at(-1) : all.find(({ name }) => name === wanted);
  if (found === undefined || stack.snapshotKey === undefined)
    refuse(given, "the store has no such snapshot of this cluster", "See slipway backup --list");
  console.log(`Fetching the snapshot of ${found.time}...`);
  await asked(getObject(store, found.key, join(folder, found.name)));
  await openSnapshot(join(folder, found.name), stack.snapshotKey, join(folder, "stored.db"));
  return join(folder, "stored.db");
}

/** Each as its time, its size, where it is and its name. */
export async function storedRows({ cluster, record }: Stack): Promise<[string, number, string, string][]> {
  const store = cluster.etcd.backup?.s3;
  if (store === undefined || record === undefined) return [];
  const [snapshots, copies] = await asked(
    Promise.all([storedSnapshots(store, record.clusterId), stateCopies(store, record.clusterId)]),
  );
  return [
    ...snapshots.map(({ time, size, name }): [string, number, string, string] => [
      time,
      size,
      store.bucket,
      `s3:${name}`,
    ]),
    ...copies.map(({ time, size, generation }): [string, number, string, string] => [
      time,
      size,
      store.bucket,
      `the state, with CAs of generation ${generation}`,
    ]),
  ];
}

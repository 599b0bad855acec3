/** What a cluster keeps in an S3 store. docs/backups.md describes the names and the format, and every later release must read them. */
import { createDecipheriv, createHash, createHmac, pbkdf2Sync } from "node:crypto";
import { createReadStream, createWriteStream, statSync } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { refuse, type S3Store } from "../config";
import { part } from "./backup-file";
import { listObjects, type StoredObject } from "./s3";

const MAGIC = "slipway-snapshot 1\nSalted__";
const [SALT, MAC] = [8, 64];

export interface StoredBackup extends StoredObject {
  readonly clusterId: string;
  readonly name: string;
  /** In ISO 8601. */
  readonly time: string;
}

export interface StateCopy extends StoredBackup {
  /** Of the CAs that it holds. */
  readonly generation: number;
  /** Of the stack file and the versions that it was made for. */
  readonly digest: string;
}

export const snapshotPrefix = ({ prefix }: S3Store, clusterId: string): string => `${prefix}${clusterId}/snapshots/`;

export function stateCopyKey(
  { prefix }: S3Store,
  { clusterId, time, generation, digest }: Omit<StateCopy, "key" | "size" | "name">,
): string {
  return `${prefix}${clusterId}/state/${time.replace(/[-:]|\.\d+/g, "")}-g${generation}-${digest}.slipway-backup`;
}

async function listed(store: S3Store, prefix: string, pattern: RegExp): Promise<StoredBackup[]> {
  return (await listObjects(store, prefix)).flatMap((object) => {
    const [clusterId = "", , name = "", more] = object.key.slice(store.prefix.length).split("/");
    const time = name.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-.*/, "$1-$2-$3T$4:$5:$6Z");
    return more === undefined && time !== name && pattern.test(name) ? { ...object, clusterId, name, time } : [];
  });
}

/** The oldest come first. */
export const storedSnapshots = (store: S3Store, clusterId: string): Promise<StoredBackup[]> =>
  listed(store, snapshotPrefix(store, clusterId), /\.db\.enc$/);

/** Of one cluster, or of all under the store's prefix. Each cluster's oldest come first. */
export async function stateCopies(store: S3Store, clusterId?: string): Promise<StateCopy[]> {
  const pattern = /-g(\d+)-(\w+)\.slipway-backup$/;
  return (await listed(store, store.prefix + (clusterId ? `${clusterId}/state/` : ""), pattern)).map((copy) => {
    const [, generation, digest = ""] = pattern.exec(copy.name) ?? [];
    return { ...copy, generation: Number(generation), digest };
  });
}

export const macKeyOf = (snapshotKey: string): Buffer => createHmac("sha256", snapshotKey).update("mac").digest();

/** Verifies all of what upload.sh wrote, under the name that it gave it, before it decrypts any. */
export async function openSnapshot(file: string, snapshotKey: string, target: string): Promise<void> {
  const [name, { size }, start] = [basename(file), statSync(file), MAGIC.length + SALT];
  const damaged = (): never =>
    refuse(name, "it is damaged, or is not this cluster's", "Nothing was touched. Give another snapshot");
  if (size <= start + MAC) damaged();
  const [head, hash] = [await part(file, 0, start), createHash("sha256")];
  if (/^slipway-snapshot (?!1\n)\d/.test(String(head))) refuse(name, "it is from a newer Slipway", "Upgrade Slipway");
  await pipeline(createReadStream(file, { end: size - MAC - 1 }), hash);
  const mac = createHmac("sha256", macKeyOf(snapshotKey)).update(`${name} ${hash.digest("hex")}`);
  if (mac.digest("hex") !== String(await part(file, size - MAC, MAC))) damaged();
  const keys = pbkdf2Sync(snapshotKey, head.subarray(-SALT), 10000, 48, "sha256");
  await pipeline(
    createReadStream(file, { start, end: size - MAC - 1 }),
    createDecipheriv("aes-256-ctr", keys.subarray(0, 32), keys.subarray(32)),
    createGunzip(),
    createWriteStream(target, { mode: 0o600 }),
  );
}

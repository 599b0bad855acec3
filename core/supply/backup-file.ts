import { createCipheriv, createDecipheriv, createHash, randomBytes, scryptSync } from "node:crypto";
import { createReadStream, createWriteStream, statSync, truncateSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { refuse } from "../config";
import { readText } from "../config/files";

/** docs/backups.md describes the format. Every later release must read it. */
const MAGIC = "slipway-backup 1\n";
const [SALT, NONCE, TAG, LENGTH, SUM] = [16, 12, 16, 4, 32];
const HEAD = MAGIC.length + SALT + NONCE;

export interface StackFileCopy {
  readonly text: string;
  /** Its secure values, each with its path below `config`. */
  readonly secrets: readonly { readonly path: readonly string[]; readonly text: string }[];
}

export interface Contents {
  readonly clusterId: string;
  readonly stack: string;
  readonly created: string;
  /** What `pulumi stack export --show-secrets` printed, which holds every key. */
  readonly state: unknown;
  /** A backup of an earlier release has none. */
  readonly stackFile?: StackFileCopy;
}

export interface PassphraseOptions {
  readonly passphraseFile?: string;
}

export function passphraseOf({ passphraseFile }: PassphraseOptions): string {
  const {
    SLIPWAY_BACKUP_PASSPHRASE: own,
    PULUMI_CONFIG_PASSPHRASE: stack,
    PULUMI_CONFIG_PASSPHRASE_FILE: stackFile,
  } = process.env;
  const from = (file?: string): string | undefined => file && readText(file).trim();
  const passphrase = passphraseFile === undefined ? own || stack || from(stackFile) : from(passphraseFile);
  return (
    passphrase ||
    refuse("the backup", "it has no passphrase", "Set SLIPWAY_BACKUP_PASSPHRASE, or give --passphrase-file")
  );
}

export const part = (file: string, start: number, length: number): Promise<Buffer> =>
  buffer(createReadStream(file, { start, end: start + length - 1 }));

function keyAndNonce(passphrase: string, head: Buffer): [Buffer, Buffer] {
  const key = scryptSync(passphrase.normalize(), head.subarray(MAGIC.length, -NONCE), 32, {
    N: 2 ** 17,
    maxmem: 2 ** 28,
  });
  return [key, head.subarray(-NONCE)];
}

/** etcd ends a snapshot with the SHA-256 of the rest. */
export async function isWholeSnapshot(file: string): Promise<boolean> {
  const { size } = statSync(file);
  if (size <= SUM || size % 512 !== SUM) return false;
  const hash = createHash("sha256");
  await pipeline(createReadStream(file, { end: size - SUM - 1 }), hash);
  return hash.digest().equals(await part(file, size - SUM, SUM));
}

export async function writeBackup(
  file: string,
  passphrase: string,
  contents: Contents,
  snapshot?: string,
): Promise<void> {
  const head = Buffer.concat([Buffer.from(MAGIC), randomBytes(SALT + NONCE)]);
  const cipher = createCipheriv("aes-256-gcm", ...keyAndNonce(passphrase, head)).setAAD(head);
  const text = Buffer.from(JSON.stringify(contents));
  const length = Buffer.alloc(LENGTH);
  length.writeUInt32BE(text.length);
  async function* sealed(): AsyncIterable<Buffer> {
    yield head;
    for await (const chunk of snapshot ? createReadStream(snapshot) : []) yield cipher.update(chunk as Buffer);
    yield Buffer.concat([cipher.update(text), cipher.update(length), cipher.final(), cipher.getAuthTag()]);
  }
  await pipeline(sealed, createWriteStream(file, { mode: 0o600, flush: true }));
}

/** Verifies all of the file, and leaves its snapshot at `snapshot`. That is empty if the cluster's etcd is external. */
export async function readBackup(file: string, passphrase: string, snapshot: string): Promise<Contents> {
  const { size } = statSync(file);
  const head = await part(file, 0, HEAD);
  if (!head.toString("latin1").startsWith(MAGIC)) {
    const isNewer = /^slipway-backup \d+\n/.test(head.toString("latin1"));
    if (isNewer) refuse(file, "it is from a newer Slipway", "Upgrade Slipway");
    refuse(file, "it is neither a backup nor a whole etcd snapshot", "Nothing was touched. Give another file");
  }
  const damaged = (): never =>
    refuse(file, "it is damaged, or the passphrase is wrong", "Nothing was touched. Check both");
  if (size < HEAD + LENGTH + TAG) damaged();
  const decipher = createDecipheriv("aes-256-gcm", ...keyAndNonce(passphrase, head)).setAAD(head);
  decipher.setAuthTag(await part(file, size - TAG, TAG));
  const sealed = createReadStream(file, { start: HEAD, end: size - TAG - 1 });
  await pipeline(sealed, decipher, createWriteStream(snapshot, { mode: 0o600 })).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.syscall) throw error;
      damaged();
    },
  );
  const end = size - HEAD - TAG - LENGTH;
  const length = (await part(snapshot, end, LENGTH)).readUInt32BE();
  const contents = JSON.parse((await part(snapshot, end - length, length)).toString()) as Contents;
  truncateSync(snapshot, end - length);
  return contents;
}

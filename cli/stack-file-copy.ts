/** A backup holds the stack file with its secure values opened, so that the backup's passphrase is the only one that it needs. */
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { keyName } from "../core/config";
import { readText } from "../core/config/files";
import { structured } from "../core/config/parse";
import { SECRET } from "../core/config/secrets";
import { readStackFile } from "../core/config/stack-file";
import type { StackFileCopy } from "../core/supply/backup-file";
import { ENCRYPTION_KEYS, encryptFile } from "./encrypt";
import { withPrivateFolder } from "./scratch";
import { documentOf } from "./secure-values";
import { pulumi } from "./stack";

export const fileOf = (stack: string): string => `Pulumi.${stack.split("/").at(-1)}.yaml`;

function secretsIn(written: unknown, opened: unknown, path: readonly string[]): StackFileCopy["secrets"] {
  if (written === SECRET) return [{ path, text: typeof opened === "string" ? opened : JSON.stringify(opened) }];
  if (typeof written !== "object" || written === null) return [];
  const below = (path.length === 1 ? structured(opened) : opened) as Record<string, unknown> | undefined;
  return Object.entries(written).flatMap(([name, item]) => secretsIn(item, below?.[name], [...path, name]));
}

export async function stackFileOf(stack: string): Promise<StackFileCopy | undefined> {
  const file = fileOf(stack);
  if (!existsSync(file)) return undefined;
  const opened = JSON.parse(await pulumi({ stack }, "config", "--json", "--show-secrets")) as Record<
    string,
    { value?: string }
  >;
  const project = String(documentOf(readText("Pulumi.yaml")).get("name"));
  const secrets = Object.entries(readStackFile(file).config).flatMap(([key, value]) =>
    secretsIn(value, (opened[key] ?? opened[`${project}:${key}`])?.value, [key]),
  );
  return { text: readText(file), secrets };
}

/** A new stack's file has only the settings of its encryption. */
export const hasStackFile = (stack: string): boolean =>
  existsSync(fileOf(stack)) && documentOf(readText(fileOf(stack))).has("config");

/** Encrypts its secure values anew, for the passphrase or key service of the stack, which must exist. */
export async function putStackFileBack(stack: string, { text, secrets }: StackFileCopy): Promise<void> {
  const file = fileOf(stack);
  const old = new RegExp(`^["']?(${ENCRYPTION_KEYS.join("|")})["']?:.*\\r?\\n?`, "gm");
  await withPrivateFolder(".", async (folder) => {
    writeFileSync(join(folder, file), `${text.replace(old, "").trimEnd()}\n${existsSync(file) ? readText(file) : ""}`);
    await encryptFile(
      join(folder, file),
      secrets.map((secret) => ({ ...secret, key: keyName(secret.path) })),
      stack,
    );
    renameSync(join(folder, file), file);
  });
  console.log(`Wrote ${file}.`);
}

import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { describe, messageOf, refuse } from "../core/config";
import { readText } from "../core/config/files";
import { plainSecretsIn, type PlainSecret } from "../core/config/plain-secrets";
import { readStackFile } from "../core/config/stack-file";
import { withPrivateFolder } from "./scratch";
import { documentOf, withSecureValues } from "./secure-values";
import { pulumi, withPulumi, type StackOptions } from "./stack";

/** The keys of a stack file that say how its secrets are encrypted. */
export const ENCRYPTION_KEYS = ["secretsprovider", "encryptedkey", "encryptionsalt"];
const SCRATCH_KEY = "slipway:value";

function encryptionOf(file: string): [string, unknown][] {
  const document = documentOf(readText(file));
  return ENCRYPTION_KEYS.filter((key) => document.get(key)).map((key) => [key, document.get(key)]);
}

/** Pulumi lays out anew any file that it writes, so it is given a scratch file with the stack's encryption settings. */
function encryptWithPulumi(plain: string, stack: string, scratch: string): string {
  const words = ["config", "set", "--secret", SCRATCH_KEY, "--stack", stack, "--config-file", scratch];
  // Pulumi takes one line end off its input, which would otherwise be the secret's own.
  const { status, stderr } = spawnSync("pulumi", [...words, "--non-interactive"], { input: `${plain}\n` });
  const secure = documentOf(readText(scratch)).getIn(["config", SCRATCH_KEY, "secure"]);
  if (status === 0 && typeof secure === "string") return secure;
  const what = `Pulumi cannot encrypt for it (${String(stderr).trim()}), and nothing was changed`;
  return refuse(`the stack ${stack}`, what, "Correct that, and run this again");
}

/** An anchor may also lend its value to a key that cannot be secure, which only reading the result shows. */
function refuseIfSpoilt(file: string, edited: string): void {
  const before = readStackFile(file).problems.map(describe);
  const { config, problems } = readStackFile(edited);
  const keys = [
    ...problems.filter((problem) => !before.includes(describe(problem))).map(({ where }) => where),
    ...plainSecretsIn(config).map(({ key }) => key),
  ];
  if (keys.length === 0) return;
  const what = "it shares a secret's value in a way that cannot be encrypted, and nothing was changed";
  refuse(keys.join(", "), what, "Write its value out with no alias, and run this again");
}

export async function encryptFile(file: string, secrets: readonly PlainSecret[], stack: string): Promise<void> {
  const target = realpathSync(file);
  await withPrivateFolder(dirname(target), async (folder) => {
    const [scratch, edited] = [join(folder, "scratch.yaml"), join(folder, "edited.yaml")];
    const settings = Object.fromEntries(encryptionOf(file));
    writeFileSync(scratch, stringify(settings));
    const text = await withSecureValues(readFileSync(file, "utf8"), secrets, async (plain) =>
      encryptWithPulumi(plain, stack, scratch),
    );
    // Pulumi makes a salt for a file that has none, and nothing can be decrypted without it.
    const added = encryptionOf(scratch).filter(([key]) => !(key in settings));
    const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    const lines = added.map(([key, value]) => `${key}: ${JSON.stringify(value)}${lineEnd}`).join("");
    writeFileSync(edited, lines === "" || /[\r\n]$/.test(text) ? text + lines : text + lineEnd + lines);
    refuseIfSpoilt(file, edited);
    chmodSync(edited, statSync(target).mode);
    renameSync(edited, target);
  });
}

export async function encrypt(options: StackOptions): Promise<void> {
  const askName = (): Promise<string> =>
    pulumi(options, "stack", "--show-name").catch((error: unknown) => {
      const fix = `If it is new, first run pulumi stack init ${options.stack ?? "NAME"}`;
      return refuse("the stack", `Pulumi cannot open it (${messageOf(error).split("\n").slice(1).join(" ")})`, fix);
    });
  await withPulumi(askName, async (said) => {
    const stack = options.stack ?? said.trim();
    const file = `Pulumi.${stack.split("/").at(-1)}.yaml`;
    const secrets = plainSecretsIn(readStackFile(file).config);
    if (secrets.length === 0) return console.log(`${file} has no secret in plain text.`);
    await encryptFile(file, secrets, stack);
    for (const { key } of secrets) console.log(`Encrypted ${key} in ${file}.`);
    console.log("Change any of these that were plain during a pulumi up or in a commit: those histories keep them.");
  });
}

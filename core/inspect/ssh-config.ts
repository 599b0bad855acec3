import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Hop } from "../config";

const run = promisify(execFile);
const NO_IDENTITY = "slipway-has-no-identity";

/** Each option's values, by its name in lower case. */
export type SshOptions = ReadonlyMap<string, readonly string[]>;

/** What `~/.ssh/config` says about a hop. OpenSSH reads it, so `Include` and `Match` mean what they mean to the user. */
export async function sshOptions({ address, user, port }: Hop): Promise<SshOptions> {
  const config = join(homedir(), ".ssh", "config");
  if (!existsSync(config)) return new Map();
  const directory = await mkdtemp(join(tmpdir(), "slipway-"));
  try {
    // These last lines push out OpenSSH's own defaults, which it prints as if the user had chosen them.
    const wrapper = join(directory, "config");
    const defaults = [
      "User root",
      `IdentityFile ${NO_IDENTITY}`,
      `UserKnownHostsFile "${join(homedir(), ".ssh", "known_hosts")}"`,
    ];
    await writeFile(wrapper, [`Include "${config}"`, "Host *", ...defaults, ""].join("\n"));
    const given = [...(user ? ["-l", user] : []), ...(port ? ["-p", String(port)] : [])];
    const { stdout } = await run("ssh", ["-G", "-F", wrapper, ...given, "--", address]);
    const options = new Map<string, string[]>();
    for (const [, name = "", value = ""] of stdout.matchAll(/^(\S+) (.*)$/gm)) {
      if (value !== NO_IDENTITY) options.set(name, [...(options.get(name) ?? []), value]);
    }
    return options;
  } finally {
    await rm(directory, { recursive: true });
  }
}

/** The keys that `known_hosts` holds for a host, hashed names included. Revoked keys and CAs are not among them. */
export async function knownKeys(host: string, port: number, options: SshOptions): Promise<string[]> {
  const files = options.get("userknownhostsfile")?.[0]?.split(" ") ?? ["~/.ssh/known_hosts"];
  const name = options.get("hostkeyalias")?.[0] ?? (port === 22 ? host : `[${host}]:${port}`);
  const keys: string[] = [];
  for (const file of files.map((path) => path.replace(/^~/, homedir())).filter((path) => existsSync(path))) {
    const { stdout } = await run("ssh-keygen", ["-F", name, "-f", file]).catch((error: { code: unknown }) => {
      if (error.code === 1) return { stdout: "" };
      throw error;
    });
    keys.push(...[...stdout.matchAll(/^[^#@\s]\S*\s+(\S+)\s+(\S+)/gm)].map(([, type, key]) => `${type} ${key}`));
  }
  return keys;
}

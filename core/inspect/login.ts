import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { createAgent, utils, type ParsedKey } from "ssh2";
import { messageOf, type Hop, type Login } from "../config";
import { localPath, readText } from "../config/files";
import type { HostKeys } from "../plan";
import { knownKeys, sshOptions, type SshOptions } from "./ssh-config";

/** A hop with nothing left to look up. The names are those of a Command's `connection`. */
export interface Dial {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly privateKey?: string;
  readonly privateKeyPassword?: string;
  readonly password?: string;
  /** Not set on first sight. */
  readonly hostKey?: string;
}

export interface Route extends Dial {
  readonly sudoPassword?: string;
  readonly proxy?: Dial;
}

/** The host may well be up: the fault is in the login, and waiting will not cure it. */
export class LoginError extends Error {
  constructor(
    what: string,
    readonly fix: string,
  ) {
    super(what);
  }
}

type Credentials = Pick<Dial, "privateKey" | "privateKeyPassword" | "password">;

const DEFAULT_IDENTITIES = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];

/** Opening a key with a passphrase is slow by design, and most hosts share one. */
const openedKeys = new Map<string, Credentials | Error>();

function openKey(text: string, passphrase?: string): Credentials | Error {
  const privateKey = `${text.replace(/^[ \t]+|[ \t\r]+$/gm, "").trim()}\n`;
  const id = JSON.stringify([privateKey, passphrase]);
  let opened = openedKeys.get(id);
  if (opened === undefined) {
    // The command plugin fails on a passphrase for a key that has none.
    const privateKeyPassword = utils.parseKey(privateKey) instanceof Error ? passphrase : undefined;
    const key = utils.parseKey(privateKey, privateKeyPassword);
    if (key instanceof Error) opened = key;
    else opened = key.isPrivateKey() ? { privateKey, privateKeyPassword } : new Error("it is a public key");
    openedKeys.set(id, opened);
  }
  return opened;
}

function givenKey({ privateKey, privateKeyFile, passphrase }: Hop): Credentials {
  const name = privateKeyFile ?? "ssh.privateKey";
  if (privateKeyFile !== undefined && !existsSync(privateKeyFile)) {
    throw new LoginError(`the key ${name} does not exist`, "Correct ssh.privateKeyFile");
  }
  const key = openKey(privateKey ?? readText(name), passphrase);
  if (key instanceof Error)
    throw new LoginError(
      `the key ${name} cannot be used (${key.message})`,
      "Give a private key, and ssh.passphrase if it has one",
    );
  return key;
}

/** The line for `authorized_keys` that lets this login in. */
export function publicKeyOf(login: Login): string {
  const { privateKey = "", privateKeyPassword } = givenKey({ ...login, privateKey: login.madeKey ?? login.privateKey });
  const key = utils.parseKey(privateKey, privateKeyPassword) as ParsedKey;
  return `${key.type} ${key.getPublicSSH().toString("base64")}`;
}

function firstUsableKey(paths: readonly string[], passphrase?: string): Credentials | undefined {
  return paths
    .map((path) => localPath(".", path))
    .filter((path) => existsSync(path))
    .map((path) => openKey(readText(path), passphrase))
    .find((key): key is Credentials => !(key instanceof Error));
}

/** The command plugin opens the agent for every login, and fails on a dead one even when it has a key. */
async function agentHasKeys(): Promise<boolean> {
  const socket = process.env.SSH_AUTH_SOCK;
  if (!socket) return false;
  return new Promise((resolve, reject) => {
    createAgent(socket).getIdentities((error, keys) => {
      if (error) reject(new LoginError(`no SSH agent answers at ${socket}`, "Start the agent, or unset SSH_AUTH_SOCK"));
      else resolve((keys?.length ?? 0) > 0);
    });
  });
}

async function credentials(hop: Hop, identities: readonly string[]): Promise<Credentials> {
  const useAgent = await agentHasKeys();
  if ((hop.privateKey ?? hop.privateKeyFile) !== undefined) return { ...givenKey(hop), password: hop.password };
  if (hop.password !== undefined) return { password: hop.password };
  const key =
    firstUsableKey(identities, hop.passphrase) ?? (useAgent ? {} : firstUsableKey(DEFAULT_IDENTITIES, hop.passphrase));
  if (key === undefined) {
    throw new LoginError(
      `there is no key to log in to ${hop.address} with`,
      "Set ssh.privateKeyFile or ssh.password, or add a key to the agent",
    );
  }
  return key;
}

async function knownKey(host: string, port: number, options: SshOptions): Promise<string | undefined> {
  const keys = await knownKeys(host, port, options);
  const usable = keys.find((key) => key.startsWith("ssh-ed25519 ")) ?? keys.find((key) => key.startsWith("ecdsa-"));
  if (usable === undefined && keys.length > 0) {
    throw new LoginError(
      `known_hosts has only an RSA key for ${host}, which Pulumi cannot pin`,
      "Set ssh.hostKey to its ed25519 or ECDSA key",
    );
  }
  return usable;
}

async function dialOf(hop: Hop, options: SshOptions, recordedKey?: string): Promise<Dial> {
  const host = options.get("hostname")?.[0] ?? hop.address;
  const port = hop.port ?? Number(options.get("port")?.[0] ?? 22);
  const user = hop.user ?? options.get("user")?.[0] ?? "root";
  const tokens: Record<string, string> = { "%d": homedir(), "%h": host, "%r": user, "%n": hop.address, "%%": "%" };
  const identities = (options.get("identityfile") ?? []).map((path) =>
    path.replace(/%./g, (token) => tokens[token] ?? token),
  );
  const hostKey = hop.hostKey ?? recordedKey ?? (await knownKey(host, port, options));
  return { host, port, user, hostKey, ...(await credentials(hop, identities)) };
}

function configuredJump(login: Login, options: SshOptions): Hop | undefined {
  const jump = options.get("proxyjump")?.[0];
  if (options.has("proxycommand") || jump?.includes(",")) {
    throw new LoginError(
      `~/.ssh/config reaches ${login.address} by a ProxyCommand or several jumps`,
      "Set ssh.jump: Pulumi goes through one jump host",
    );
  }
  if (jump === undefined) return undefined;
  const { username, hostname, port } = new URL(`ssh://${jump.replace(/[[\]]/g, "")}`);
  return { address: hostname, user: decodeURIComponent(username) || undefined, port: Number(port) || undefined };
}

/**
 * Works out how to reach a host, with no traffic to it.
 * @param personal Whether the user's own SSH config applies. It does not to machines that Slipway makes.
 */
export async function routeOf(login: Login, recorded: Partial<HostKeys> = {}, personal = true): Promise<Route> {
  const optionsOf = async (hop: Hop): Promise<SshOptions> =>
    personal
      ? sshOptions(hop).catch((error: unknown) => {
          throw new LoginError(`ssh cannot read ~/.ssh/config (${messageOf(error).trim()})`, "Correct that file");
        })
      : new Map();
  const options = await optionsOf(login);
  const jump = login.jump ?? configuredJump(login, options);
  const target = await dialOf(
    { ...login, privateKey: login.madeKey ?? login.privateKey },
    options,
    recorded.hostKey || undefined,
  );
  // A jump host with no login of its own takes the host's key, but never its password.
  const { privateKey, privateKeyFile, passphrase } = login;
  const hasOwnLogin = (jump?.privateKey ?? jump?.privateKeyFile ?? jump?.password) !== undefined;
  const jumpOptions = jump && (await optionsOf(jump));
  const lent = {
    ...(!hasOwnLogin && !jumpOptions?.has("identityfile") && { privateKey, privateKeyFile }),
    passphrase: jump?.passphrase ?? passphrase,
  };
  return {
    ...target,
    sudoPassword: login.sudoPassword ?? login.password,
    proxy: jump && jumpOptions && (await dialOf({ ...jump, ...lent }, jumpOptions, recorded.jumpKey)),
  };
}

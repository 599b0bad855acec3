import { once } from "node:events";
import { Readable, type Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import {
  Client,
  utils,
  type ClientChannel,
  type ConnectConfig,
  type ExecOptions,
  type ParsedKey,
  type ServerHostKeyAlgorithm,
} from "ssh2";
import { LoginError, type Dial, type Route } from "./login";
import { asRoot, rootInput, scriptFromInput } from "./shell";

export const HOSTS_AT_ONCE = 32;
const HOST_KEY_TYPES = ["ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"];
const CONNECT_MILLISECONDS = 15_000;

export class HostKeyError extends LoginError {}

export interface Outcome {
  /** Not set when the connection broke first. */
  readonly code?: number;
  readonly stdout: string;
  readonly stderr: string;
}

function explain(error: Error & { level?: string }, dial: Dial, offered?: string): Error {
  const place = `${dial.host}:${dial.port}`;
  if (dial.hostKey !== undefined && offered !== undefined && offered !== dial.hostKey) {
    return new HostKeyError(
      `${place} shows the host key ${offered}, not the known ${dial.hostKey}`,
      "If the host was reinstalled, set its ssh.hostKey to the new key",
    );
  }
  if (error.message.includes("no matching host key")) {
    return new HostKeyError(
      `${place} has no ${dial.hostKey?.split(" ")[0] ?? "ed25519 or ECDSA"} host key`,
      "Run ssh-keygen -A there, or correct ssh.hostKey",
    );
  }
  if (error.level === "client-authentication") {
    return new LoginError(`${place} rejected the login of ${dial.user}`, "Check ssh.user, and its key or password");
  }
  return new Error(`${place} does not answer (${error.message})`);
}

/** One logged-in connection. The host key is checked before any credential is sent. */
export class Session {
  private constructor(
    private readonly client: Client,
    readonly hostKey: string,
  ) {}

  static async open(dial: Dial, through?: Session): Promise<Session> {
    const client = new Client();
    let offered: string | undefined;
    try {
      const sock = await through?.tunnel(dial.host, dial.port);
      // A jump host leaves the tunnel half open when the far side hangs up, and ssh2 then waits for ever.
      sock?.once("end", () => sock.destroy());
      const config: ConnectConfig = {
        sock,
        host: dial.host,
        port: dial.port,
        username: dial.user,
        privateKey: dial.privateKey,
        passphrase: dial.privateKeyPassword,
        password: dial.password,
        tryKeyboard: dial.password !== undefined,
        // As in the command plugin, a rejected key is not followed by the agent's.
        agent: dial.privateKey === undefined ? process.env.SSH_AUTH_SOCK : undefined,
        readyTimeout: CONNECT_MILLISECONDS,
        keepaliveInterval: 10_000,
        algorithms: { serverHostKey: (dial.hostKey?.split(" ", 1) ?? HOST_KEY_TYPES) as ServerHostKeyAlgorithm[] },
        hostVerifier: (key: Buffer): boolean => {
          offered = `${(utils.parseKey(key) as ParsedKey).type} ${key.toString("base64")}`;
          return offered === (dial.hostKey ?? offered);
        },
      };
      client.on("keyboard-interactive", (_name, _help, _language, prompts, answer) =>
        answer(prompts.map(() => dial.password ?? "")),
      );
      await new Promise<void>((resolve, reject) => {
        client.on("ready", resolve).on("error", reject);
        client.on("close", () => reject(new Error("the connection was closed")));
        client.connect(config).setNoDelay(true);
      });
      return new Session(client, offered ?? "");
    } catch (error) {
      client.destroy();
      throw explain(error as Error, dial, offered);
    }
  }

  /** A TCP connection made from the host. */
  async tunnel(host: string, port: number): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("timed out behind the jump host")), CONNECT_MILLISECONDS);
      this.client.forwardOut("127.0.0.1", 0, host, port, (error, stream) => {
        clearTimeout(timer);
        if (error) reject(error);
        else resolve(stream);
      });
    });
  }

  async start(command: string, options: ExecOptions = {}): Promise<ClientChannel> {
    return promisify<string, typeof options, ClientChannel>(this.client.exec.bind(this.client))(command, options);
  }

  async shell(window: { term?: string; rows?: number; cols?: number } | false): Promise<ClientChannel> {
    return promisify<typeof window, ClientChannel>(this.client.shell.bind(this.client))(window);
  }

  async run(command: string, input: string | Readable = ""): Promise<Outcome> {
    const channel = await this.start(command);
    let code: number | undefined;
    channel.on("exit", (status: number | null) => (code = status ?? undefined));
    (typeof input === "string" ? Readable.from([input]) : input).pipe(channel);
    const closed = once(channel, "close");
    const stdout: Buffer[] = [];
    channel.on("data", (chunk: Buffer) => stdout.push(chunk));
    const [stderr] = await Promise.all([text(channel.stderr), closed]);
    return { code, stdout: Buffer.concat(stdout).toString(), stderr };
  }

  async runScript(route: Route, script: string, values: readonly string[]): Promise<Outcome> {
    return this.run(asRoot(route, scriptFromInput(values)), rootInput(route, script));
  }

  close(): void {
    this.client.destroy();
  }
}

/** Hosts behind one jump host share a connection to it, because sshd drops logins that come in a crowd. */
export class Sessions {
  private readonly jumps = new Map<string, Promise<Session>>();

  async use<T>(route: Route, work: (session: Session, jump?: Session) => Promise<T>): Promise<T> {
    const jump = route.proxy && (await this.jump(route.proxy));
    const session = await Session.open(route, jump);
    try {
      return await work(session, jump);
    } finally {
      session.close();
    }
  }

  private jump(dial: Dial): Promise<Session> {
    const id = JSON.stringify(dial);
    const session = this.jumps.get(id) ?? Session.open(dial);
    this.jumps.set(id, session);
    return session;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.jumps.values()].map(async (jump) => (await jump).close()));
  }
}

export async function withSessions<T>(work: (sessions: Sessions) => Promise<T>): Promise<T> {
  const sessions = new Sessions();
  try {
    return await work(sessions);
  } finally {
    await sessions.close();
  }
}

export async function withSession<T>(route: Route, work: (session: Session) => Promise<T>): Promise<T> {
  return withSessions((sessions) => sessions.use(route, work));
}

/** Stands in for the `command` plugin, with real SSH and the real one's awkward ways. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/config/problems";
import type { Dial } from "../../core/inspect/login";
import { Session, type Outcome } from "../../core/inspect/ssh";
import { dependencies } from "slipway/package.json";
import { serveProvider, type Kind, type Properties } from "./provider";

type Hop = Dial & { readonly dialErrorLimit?: number };

interface Inputs {
  readonly create?: string;
  readonly update?: string;
  readonly delete?: string;
  readonly stdin?: string;
  readonly dir?: string;
  readonly environment?: Record<string, string>;
  readonly connection: Hop & { readonly proxy?: Hop };
}

type Runner = (command: string, inputs: Inputs) => Promise<Outcome>;

const locally: Runner = async (command, { stdin, dir, environment }) => {
  const child = spawn("/bin/sh", ["-c", command], { cwd: dir, env: { ...process.env, ...environment } });
  child.stdin.on("error", () => {}).end(stdin);
  const [[code], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { code: (code as number | null) ?? undefined, stdout, stderr };
};

/** A rejected login is tried again like any other failure. */
async function dial(hop: Hop, through?: Session): Promise<Session> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await Session.open(hop, through);
    } catch (error) {
      if (attempt > (hop.dialErrorLimit ?? 10))
        throw new Error(`after ${attempt} failed attempts: ${messageOf(error)}`);
      await sleep(Math.min(5000, 100 * 1.5 ** attempt));
    }
  }
}

/** The connection is never closed. */
const remotely: Runner = async (command, { connection, stdin, environment }) => {
  if (environment !== undefined) throw new Error("could not set an environment variable: sshd accepts none");
  const session = await dial(connection, connection.proxy && (await dial(connection.proxy)));
  return session.run(command, stdin);
};

function commandKind(runner: Runner): Kind<Inputs> {
  const run = async (command: string | undefined, inputs: Inputs): Promise<Properties> => {
    if (command === undefined) return {};
    const { code, stdout, stderr } = await runner(command, inputs);
    if (code === 0) return { stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") };
    const cause = code === undefined ? "exited without exit status" : `exit status ${code}`;
    throw new Error(`${cause}: running ${JSON.stringify(command)}:\n${stdout}${stderr}`);
  };
  return {
    replaces: (input) => input === "triggers",
    create: (inputs) => run(inputs.create, inputs),
    update: (inputs) => run(inputs.update ?? inputs.create, inputs),
    delete: (state) => run(state.delete, state),
  };
}

serveProvider(dependencies["@pulumi/command"], {
  "command:local:Command": commandKind(locally),
  "command:remote:Command": commandKind(remotely),
});

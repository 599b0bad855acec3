/** Stands in for the `command` plugin, with real SSH and the real one's awkward ways. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { credentials } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb";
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

type Runner = (command: string, inputs: Inputs, urn?: string) => Promise<Outcome>;

const engine = new EngineClient(process.argv.at(-1) ?? "", credentials.createInsecure());

/** The real plugin shows each line that a command prints as the resource's status. */
async function withStatus(stream: Readable, urn?: string): Promise<string> {
  let all = "";
  for await (const line of createInterface(stream)) {
    all += `${line}\n`;
    const status = new LogRequest()
      .setSeverity(LogSeverity.INFO)
      .setUrn(urn ?? "")
      .setMessage(line)
      .setEphemeral(true);
    if (urn !== undefined) await new Promise((resolve) => engine.log(status, resolve));
  }
  return all;
}

const locally: Runner = async (command, { stdin, dir, environment }, urn) => {
  const child = spawn("/bin/sh", ["-c", command], { cwd: dir, env: { ...process.env, ...environment } });
  child.stdin.on("error", () => {}).end(stdin);
  const [[code], stdout, stderr] = await Promise.all([
    once(child, "close"),
    withStatus(child.stdout, urn),
    text(child.stderr),
  ]);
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
  const run = async (command: string | undefined, inputs: Inputs, urn?: string): Promise<Properties> => {
    if (command === undefined) return {};
    const { code, stdout, stderr } = await runner(command, inputs, urn);
    if (code === 0) return { stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") };
    const cause = code === undefined ? "exited without exit status" : `exit status ${code}`;
    throw new Error(`${cause}: running ${JSON.stringify(command)}:\n${stdout}${stderr}`);
  };
  return {
    replaces: (input) => input === "triggers",
    create: (inputs, urn) => run(inputs.create, inputs, urn),
    update: (inputs, urn) => run(inputs.update ?? inputs.create, inputs, urn),
    delete: (state) => run(state.delete, state),
  };
}

serveProvider(dependencies["@pulumi/command"], {
  "command:local:Command": commandKind(locally),
  "command:remote:Command": commandKind(remotely),
});

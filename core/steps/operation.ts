import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../config/problems";
import type { Route } from "../inspect/login";
import { HOSTS_AT_ONCE, HostKeyError, withSessions, type Outcome, type Sessions } from "../inspect/ssh";
import { push, type Carried } from "./push";
import { wholeScript } from "./scripts";
import { argumentsOf, type Payload } from "./spec";

/** One thing on one host: a script with its settings, a step as SSH carries it, or files to send. */
export type Call = {
  readonly host: string;
  /** Shown as progress. */
  readonly doing?: string;
  /** The host may be dead. */
  readonly optional?: boolean;
  /** For how many seconds a failure is tried again. */
  readonly patience?: number;
} & (
  | ({ readonly script: string } & Payload)
  | { readonly command: string; readonly input: string }
  | { readonly carried: readonly Carried[] }
  | LocalWork
);

/** Only the `slipway` commands can use this. An operation that a Pulumi resource runs is passed as JSON, which holds no function. */
interface LocalWork {
  work(): Promise<void>;
}

/** Waves run one after the other. The tasks of a wave run side by side, and each task's calls in order. */
export type Waves = readonly (readonly (readonly Call[])[])[];

/** Work that is done once and spans hosts. Unlike a step it leaves no record: the next plan sees what is left of it. */
export interface Operation {
  readonly clusterId: string;
  readonly routes: Readonly<Record<string, Route>>;
  readonly waves: Waves;
}

export type Reach = Omit<Operation, "waves">;

const DONE: Outcome = { code: 0, stdout: "", stderr: "" };

async function attempt({ clusterId, routes }: Reach, call: Call, sessions: Sessions): Promise<Outcome> {
  if ("work" in call) return call.work().then(() => DONE);
  const route = routes[call.host];
  if (route === undefined) throw new Error("its login is not known");
  return sessions.use(route, (session) => {
    if ("command" in call) return session.run(call.command, call.input);
    if ("carried" in call) return push(session, route, call.carried).then(() => DONE);
    // The name is the lock's, and a control plane may drain several nodes at once.
    const step = [call.script, call.settings?.target ?? []].flat().join("-");
    const values = argumentsOf({ settings: { step, cluster: clusterId, node: call.host, ...call.settings } });
    return session.runScript(route, wholeScript(`${call.script}.sh`), values);
  });
}

/** Gives what the script printed. */
export async function runCall(operation: Reach, call: Call, sessions: Sessions): Promise<string> {
  if (call.doing) console.log(`${call.doing}...`);
  const deadline = Date.now() + (call.patience ?? 0) * 1000;
  let hasWarned = false;
  const failure = (error: unknown): Outcome => {
    const stderr = `${call.host}: ${messageOf(error)}`;
    // A host that unlocks its disks over SSH has another key until it has booted, so the wait goes on.
    if (error instanceof HostKeyError && Date.now() < deadline && !hasWarned) {
      console.error(`${stderr}. Waiting for the known key to answer again.`);
      hasWarned = true;
    }
    return { code: undefined, stdout: "", stderr };
  };
  for (;;) {
    const { code, stdout, stderr } = await attempt(operation, call, sessions).catch(failure);
    if (code === 0 || (code === undefined && call.optional)) return stdout;
    if (Date.now() >= deadline) throw new Error(stderr.trim() || `${call.host}: the connection broke`);
    await sleep(1000);
  }
}

export async function runOperation(operation: Operation): Promise<void> {
  const limit = pLimit(HOSTS_AT_ONCE);
  await withSessions(async (sessions) => {
    for (const wave of operation.waves) {
      // A failure lets its neighbours finish, so that none is left half done.
      const results = await Promise.allSettled(
        wave.map((task) =>
          limit(async () => {
            for (const call of task) await runCall(operation, call, sessions);
          }),
        ),
      );
      const failures = results.flatMap((result) => (result.status === "rejected" ? messageOf(result.reason) : []));
      if (failures.length > 0) throw new Error(failures.join("\n"));
    }
  });
}

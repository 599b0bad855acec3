/** Runs Pulumi, and reads the stream of events that its Automation API reads too. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { DiagnosticEvent, EngineEvent, StepEventMetadata } from "@pulumi/pulumi/automation";
import { PLANS_VARIABLE } from "../../core/steps/plan-files";
import { whileAttached } from "../../core/supply/run";
import type { StackOptions } from "../stack";

export type { EngineEvent, StepEventMetadata };

export interface Message {
  readonly urn?: string;
  readonly text: string;
}

export interface Ending {
  readonly succeeded: boolean;
  readonly errors: readonly Message[];
  readonly warnings: readonly string[];
}

/** Pulumi's tags for colours. */
export const plain = ({ message }: DiagnosticEvent): string => message.replace(/<\{%.*?%\}>/g, "").trimEnd();

/** @param plans The folder in which a preview leaves its plans, and a run finds them. */
export async function runPulumi(
  { stack }: StackOptions,
  words: readonly string[],
  plans: string,
  onEvent: (event: EngineEvent) => void,
): Promise<Ending> {
  const env = {
    ...process.env,
    [PLANS_VARIABLE]: plans,
    PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
    PULUMI_SKIP_UPDATE_CHECK: "true",
  };
  const values = [...words, "--json", "--non-interactive", "--color=never", ...(stack ? ["--stack", stack] : [])];
  const child = spawn("pulumi", values, { env, stdio: ["ignore", "pipe", "pipe"] });
  const [errors, warnings, unparsed]: [Message[], string[], string[]] = [[], [], []];
  createInterface(child.stdout).on("line", (line) => {
    // A Pulumi that is killed leaves half a line.
    if (!line.startsWith("{") || !line.endsWith("}")) return void unparsed.push(line);
    const event = JSON.parse(line) as EngineEvent;
    const said = event.diagnosticEvent;
    if (said?.severity === "error") errors.push({ urn: said.urn, text: plain(said) });
    // Where Pulumi has found a plugin says nothing about the cluster.
    if (said?.severity === "warning" && !/^using \S+ from \$PATH/.test(plain(said))) warnings.push(plain(said));
    if (said?.severity === "info#err" && !said.ephemeral) unparsed.push(plain(said));
    onEvent(event);
  });
  const [[code], stderr] = await whileAttached(child, Promise.all([once(child, "close"), text(child.stderr)]));
  // A locked stack, a wrong passphrase and a program that cannot load are told in no event of their own.
  const own = errors.filter(({ text: said }) => !/^(update|preview) failed$/.test(said));
  const rest = [...unparsed, stderr].join("\n").trim();
  const isExplained = own.some(({ text: said }) => !said.includes("exited with non-zero exit code"));
  return {
    succeeded: code === 0,
    errors: isExplained ? own : [{ text: rest || `Pulumi ended with code ${code}.` }],
    warnings: [...new Set(warnings)],
  };
}

import { RunError } from "@pulumi/pulumi";
import type { Refusal } from "../core/config";

/** Pulumi shows it with no stack. It has none either, since Node 20 takes many seconds to colour one of Pulumi's. */
export function runErrorOf({ message }: Refusal): RunError {
  return Object.assign(new RunError(message), { stack: undefined });
}

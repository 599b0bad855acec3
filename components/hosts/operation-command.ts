import { randomBytes } from "node:crypto";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { quote } from "../../core/inspect/shell";
import { packOrder } from "../../core/steps/packed";
import { onceApplied, requireApplied, type Prerequisite } from "./applied";
import { slipwayCommand } from "./slipway-command";

export interface Work {
  /** One of `slipway internal`. */
  readonly verb: string;
  /** What preview shows. With none there is nothing to do. */
  readonly summary: readonly string[];
  /** The verb's input. */
  readonly order: pulumi.Input<object>;
  readonly after: readonly Prerequisite[];
}

/** Work that is done once is a resource that always exists, and whose inputs are ignored while it has nothing to do. */
export function operationCommand(
  name: string,
  { verb, summary, order, after }: Work,
  parent: pulumi.Resource,
): local.Command {
  const isDue = summary.length > 0;
  const create = [slipwayCommand(verb), ...summary.map(quote)].join(" \\\n  ");
  const run = randomBytes(4).toString("hex");
  const stdin = pulumi.output(order).apply((known) => packOrder({ ...known, run }));
  const command = new local.Command(
    name,
    { ...(isDue && { create, stdin: pulumi.secret(stdin) }), addPreviousOutputInEnv: false },
    {
      parent,
      dependsOn: onceApplied(after),
      ignoreChanges: isDue ? [] : ["create", "stdin"],
    },
  );
  // What a command prints is only passing status, and a warning must stay on the screen.
  if (isDue) {
    command.stdout.apply((said = "") => {
      for (const [, warning = ""] of said.matchAll(/^warning: (.*)$/gm)) void pulumi.log.warn(warning);
    });
  }
  // `slipway internal` ends by printing the run, so the output of an earlier one cannot pass for this one's.
  return requireApplied(name, command, !isDue || command.stdout.apply((said = "") => said.includes(run)));
}

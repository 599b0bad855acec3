/**
 * With --target or --continue-on-error Pulumi goes on past a command that it skipped or that failed, as far as the
 * deletes. A program that fails stops that: Pulumi then deletes nothing, and keeps the stack's old outputs.
 */
import type { local, remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { Refusal, type Problem } from "../../core/config";
import { ifKnown } from "../outputs";

/** A promise stands for a resource that is declared later, and an output for the resources that it comes from. */
export type Prerequisite = pulumi.Resource | Promise<pulumi.Resource | undefined> | pulumi.Output<unknown> | undefined;

const checks = new WeakMap<object, Promise<void>>();

/** Pulumi shows a `RunError` with no stack, wherever in the program it is thrown. */
export function failRunIfAny(problems: readonly Problem[]): void {
  if (problems.length === 0) return;
  throw Object.assign(new pulumi.RunError(new Refusal(problems).message), { stack: undefined });
}

/**
 * Fails the program unless this run has left the command as it was declared.
 * @param isCurrent Tells from its outputs, which for a command that --target left out are still the old ones.
 */
export function requireApplied<C extends local.Command | remote.Command>(
  name: string,
  command: C,
  isCurrent: pulumi.Input<boolean> = true,
): C {
  const check = async (): Promise<void> => {
    // The outputs of a command that failed, or that was never made, are unknown.
    const [, , isApplied] = (await ifKnown(pulumi.all([command.id, command.stdout, isCurrent]))) ?? [];
    const what = "it failed or was left out, so the run stops here and deletes nothing";
    const fix = "Mend any error above, and run pulumi up without --target or --exclude";
    failRunIfAny(isApplied ? [] : [{ where: name, what, fix }]);
  };
  if (!pulumi.runtime.isDryRun()) checks.set(command, check());
  return command;
}

/** Resolves once the command has run, and is unknown in a preview. */
export function whenApplied(command: local.Command): pulumi.Output<unknown> {
  return pulumi.unsecret(command.stdout).apply(() => checks.get(command));
}

/** For `dependsOn`, which by itself is satisfied by a prerequisite that was left out. */
export async function onceApplied(prerequisites: readonly Prerequisite[]): Promise<pulumi.Input<pulumi.Resource>[]> {
  const given = new Set((await Promise.all(prerequisites)).filter((each) => each !== undefined));
  await Promise.all([...given].map((each) => checks.get(each)));
  // Pulumi adds the resources that an output comes from to those that it holds, which here are none.
  return [...given].map((each) => (pulumi.Output.isInstance(each) ? each.apply(() => [] as never) : each));
}

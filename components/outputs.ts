import * as pulumi from "@pulumi/pulumi";

/** The plan needs plain values, and `apply` never runs on an unknown one, so this asks the output itself. */
export async function ifKnown<T>(value: pulumi.Output<T>): Promise<T | undefined> {
  const output = value as unknown as { isKnown: Promise<boolean>; promise(): Promise<T> };
  return (await output.isKnown) ? output.promise() : undefined;
}

/** Resolves once this run has made or updated all of them. */
export async function whenApplied(resources: readonly pulumi.CustomResource[]): Promise<void> {
  await ifKnown(pulumi.all(resources.map(({ id }) => id)));
}

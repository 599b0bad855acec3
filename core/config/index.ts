import { dirname, resolve } from "node:path";
import type { AnyCluster } from "./any-cluster";
import { parseKeys, structured } from "./parse";
import { Refusal, type Problem } from "./problems";
import { resolveCluster } from "./resolve";
import { ownKey, readStackFile } from "./stack-file";

export type * from "./any-cluster";
export type * from "./application-settings";
export * from "./cluster";
export type * from "./openshift-settings";
export * from "./problems";
export { configWarnings } from "./rules";
export { masked } from "./secrets";

function ownKeys(config: Readonly<Record<string, unknown>>, problems: Problem[]): Record<string, unknown> {
  const own = new Map<string, unknown>();
  for (const [key, value] of Object.entries(config)) {
    const name = ownKey(key);
    if (name === undefined) {
      if (!/^\s*slipway\s*:/i.test(key)) continue;
      problems.push({
        where: key,
        what: "Pulumi takes this for another package's key",
        fix: "Write the prefix as slipway:",
      });
    } else if (own.has(name)) {
      problems.push({ where: `slipway:${name}`, what: "it is set both with and without the prefix", fix: "Keep one" });
    } else own.set(name, structured(value));
  }
  return Object.fromEntries(own);
}

/**
 * Validates a stack's config, and throws a `Refusal` with every problem.
 * @param directory Where relative paths start.
 * @param known Problems that reading the stack file has shown already.
 */
export function loadCluster(
  config: Readonly<Record<string, unknown>>,
  directory: string,
  known: readonly Problem[] = [],
): AnyCluster {
  const problems = [...known];
  const parsed = parseKeys(ownKeys(config, problems), directory);
  const resolved = resolveCluster(parsed);
  problems.push(...parsed.problems, ...resolved.problems);
  if (problems.length > 0) throw new Refusal(problems);
  return resolved.cluster;
}

export function checkStackFile(file: string): AnyCluster {
  const { config, problems } = readStackFile(file);
  return loadCluster(config, dirname(resolve(file)), problems);
}

/** Turns a cluster's args into plain keys, since the plan cannot be made of outputs. */
import * as pulumi from "@pulumi/pulumi";
import { ifKnown } from "../components/outputs";
import { keyName, refuseIfAny, type Path, type Problem } from "../core/config";
import { isMapping } from "../core/config/overlay";
import { staysEncrypted } from "../core/config/secrets";

type Tree = Readonly<Record<string, unknown>>;

interface Source {
  readonly path: Path;
  readonly output: pulumi.Output<unknown>;
}

export interface ResolvedArgs {
  readonly keys: Tree;
  /** The outputs that a preview does not know, and that the last run has no value for. */
  readonly unknown: readonly Source[];
  /** The outputs that a host's own keys, or the login of all hosts, come from. */
  sourcesOf(host: string): pulumi.Output<unknown>[];
}

const valueAt = (tree: unknown, path: Path): unknown =>
  path.reduce((at, key) => (at as Record<PropertyKey, unknown> | undefined)?.[key], tree);

function plainLeaves(value: unknown, path: Path): Path[] {
  if (typeof value !== "object" || value === null) return staysEncrypted(path) ? [] : [path];
  return Object.entries(value).flatMap(([key, item]) => plainLeaves(item, [...path, key]));
}

/**
 * Waits for each output. For one that a preview does not know, the value of the last run stands in, since a preview
 * without the cluster's resources would show them all as deleted.
 */
export async function resolveArgs(args: object, last?: Tree): Promise<ResolvedArgs> {
  const [sources, unknown, problems] = [[], [], []] as [Source[], Source[], Problem[]];
  const resolve = async (given: unknown, path: Path): Promise<unknown> => {
    const value: unknown = await given;
    if (Array.isArray(value)) {
      return (await Promise.all(value.map((item, index) => resolve(item, [...path, index])))).filter(
        (item) => item !== undefined,
      );
    }
    if (pulumi.Output.isInstance(value)) return resolveOutput(value, path);
    if (!isMapping(value)) return value;
    const entries = Object.entries(value).map(
      async ([key, item]) => [key, await resolve(item, [...path, key])] as const,
    );
    return Object.fromEntries((await Promise.all(entries)).filter(([, item]) => item !== undefined));
  };
  const resolveOutput = async (output: pulumi.Output<unknown>, path: Path): Promise<unknown> => {
    sources.push({ path, output });
    const known = await ifKnown(output.apply((value) => ({ value })));
    if (known === undefined) {
      if (valueAt(last, path) === undefined) unknown.push({ path, output });
      return valueAt(last, path);
    }
    const value = await resolve(known.value, path);
    const [plain] = value !== undefined && (await pulumi.isSecret(output)) ? plainLeaves(value, path) : [];
    if (plain !== undefined) {
      const fix = "If that is fine, pass it through pulumi.unsecret";
      problems.push({ where: keyName(plain), what: "it is a secret, but this key is kept in plain state", fix });
    }
    return value;
  };

  const keys = (await resolve(args, [])) as Record<string, Record<PropertyKey, unknown>>;
  refuseIfAny(problems);
  for (const { path } of unknown) if (path[0] === "hosts" && path[1] !== undefined) delete keys.hosts?.[path[1]];
  // The hosts of a group have its name, a hyphen and a number.
  const concerns = ([key, entry = ""]: Path, host: string): boolean =>
    key === "ssh" || (key === "hosts" && ["", host, host.replace(/-\d+$/, "")].includes(String(entry).toLowerCase()));
  return {
    keys,
    unknown,
    sourcesOf: (host) => sources.flatMap(({ path, output }) => (concerns(path, host) ? output : [])),
  };
}

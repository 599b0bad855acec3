/** Kubernetes' own lists of flags, feature gates and kubelet fields. `npm run upstream-lists` writes the files here. */
import { readFileSync } from "node:fs";
import { closest } from "fastest-levenshtein";
import { parse } from "yaml";
import { suggestion } from "../parse";
import type { Problem } from "../problems";
import { DEFAULT_VERSIONS, minorOf } from "../versions";
import { packagePath } from "../../package";

export const PROGRAMS = {
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
} as const;
export type Component = keyof typeof PROGRAMS;

/** A single value's type by name, a list by the type of its items, or a mapping in which `*` stands for any key. */
export type FieldType = string | readonly [FieldType] | { readonly [field: string]: FieldType };

/** Names with spaces between them, under what they have in common. */
export type Groups = Readonly<Record<string, string>>;

export interface ListsFile {
  /** Grouped by the type of their values, as `--help` names it. Not set if the programs were not asked. */
  readonly flags?: Readonly<Record<Component, Groups>>;
  /** Grouped as `true` or `false` if they are locked to that, and otherwise as `unlocked`. */
  readonly featureGates: Groups;
  /** By program, the gates that only other programs have. */
  readonly gatesLacking?: Groups;
  readonly admissionPlugins: string;
  readonly authorizationModes: string;
  readonly kubelet: FieldType;
  readonly kubeProxy: FieldType;
}

export interface Lists {
  readonly flags?: Readonly<Record<Component, ReadonlyMap<string, string>>>;
  readonly featureGates: ReadonlyMap<string, string>;
  readonly gatesLacking: Groups;
  readonly admissionPlugins: readonly string[];
  readonly authorizationModes: readonly string[];
  readonly kubelet: FieldType;
  readonly kubeProxy: FieldType;
}

const byName = (groups: Groups): Map<string, string> =>
  new Map(Object.entries(groups).flatMap(([group, names]) => names.split(" ").map((name) => [name, group])));

function readLists(minor: string): Lists {
  const file = parse(readFileSync(packagePath("core/config/upstream", `${minor}.yaml`), "utf8")) as ListsFile;
  const { flags, gatesLacking = {} } = file;
  return {
    flags: flags && {
      apiServer: byName(flags.apiServer),
      controllerManager: byName(flags.controllerManager),
      scheduler: byName(flags.scheduler),
    },
    featureGates: byName(file.featureGates),
    gatesLacking,
    admissionPlugins: file.admissionPlugins.split(" "),
    authorizationModes: file.authorizationModes.split(" "),
    kubelet: file.kubelet,
    kubeProxy: file.kubeProxy,
  };
}

const loaded = new Map<string, Lists>();

/** The file is read on first use, since most stacks set nothing that is in it. */
export function listsOf(minor: string): Lists {
  const lists = loaded.get(minor) ?? readLists(minor);
  loaded.set(minor, lists);
  return lists;
}

/** The Kubernetes whose lists a stack's settings are judged by. */
export interface Release {
  readonly minor: string;
  /** A build of the user's own may have names that upstream's lacks. */
  readonly isOwnBuild: boolean;
}

/** Gives nothing if the stack's version is missing or refused. */
export function releaseOf(stack: {
  readonly kubernetes: { readonly version?: string };
  readonly downloads: { readonly binaries?: string };
}): Release | undefined {
  const { version } = stack.kubernetes;
  return version ? { minor: minorOf(version), isOwnBuild: stack.downloads.binaries !== undefined } : undefined;
}

/**
 * Refuses a name that is not in the release's list. Other minors are asked first, since it may be spelt right.
 * @param kind What the name is of, as in "feature gate".
 */
export function unknownName(
  where: string,
  kind: string,
  name: string,
  { minor, isOwnBuild }: Release,
  namesIn: (lists: Lists) => Iterable<string>,
): Problem[] {
  const known = [...namesIn(listsOf(minor))];
  if (known.includes(name)) return [];
  const problem = (fix: string): Problem[] => [{ where, what: `Kubernetes ${minor} has no ${kind} "${name}"`, fix }];
  const others = Object.keys(DEFAULT_VERSIONS).filter((other) => [...namesIn(listsOf(other))].includes(name));
  const later = others.find((other) => other > minor);
  if (later !== undefined) return problem(`Remove it until the cluster runs ${later}, which has it`);
  if (others.length > 0) return problem(`Remove it: it was dropped after ${others.at(-1)}`);
  const meant = suggestion(name, known);
  if (meant !== undefined) return problem(`Write ${meant}, if you meant that`);
  return isOwnBuild ? [] : problem(`Remove it, or correct it: the nearest is ${closest(name, known)}`);
}

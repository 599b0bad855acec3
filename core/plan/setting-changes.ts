/** Reads the settings out of a program's files, and says how two sets of them differ. */
import { parse, parseAllDocuments } from "yaml";
import { SECRET } from "../config/secrets";

/** By name. A flag's name has its dashes, and a nested field's has its parents'. */
export type SettingValues = ReadonlyMap<string, string>;

const LONGEST_VALUE = 80;

export function flagValues(words: readonly string[]): SettingValues {
  const values = new Map<string, string>();
  for (const word of words) {
    const [, name, value = ""] = /^(--[^=]+)=([^]*)$/.exec(word) ?? [];
    if (name !== undefined) values.set(name, values.has(name) ? `${values.get(name)}, ${value}` : value);
  }
  return values;
}

/** Of a unit that Slipway wrote, which has each word of its command on a line of its own. */
export function unitFlags(unit: string): SettingValues {
  const unquoted = (word: string): string =>
    word.startsWith('"')
      ? word
          .slice(1, -1)
          .replace(
            /\\(.)|([%$])\2/g,
            (_, escaped?: string, doubled?: string) => doubled ?? { n: "\n", r: "\r" }[escaped ?? ""] ?? escaped ?? "",
          )
      : word;
  return flagValues([...unit.matchAll(/^ {2}("?--[^\n]*?)(?: \\)?$/gm)].map(([, word = ""]) => unquoted(word)));
}

export function fieldValues(yaml: string): SettingValues {
  const fields = (value: unknown, path: readonly string[]): [string, string][] =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.entries(value).flatMap(([name, item]) => fields(item, [...path, name]))
      : [[path.join("."), typeof value === "string" ? value : JSON.stringify(value)]];
  return new Map(fields(parse(yaml, { version: "1.1", logLevel: "silent" }), []));
}

/** A file that someone has damaged has none, and must not keep the run from repairing it. */
function documentsIn(yaml: string): unknown[] {
  try {
    return parseAllDocuments(yaml).map((document) => (document.errors.length > 0 ? undefined : document.toJS()));
  } catch {
    return [];
  }
}

interface Pod {
  readonly spec?: { readonly containers?: readonly { readonly command?: string[]; readonly image?: string }[] };
}

const KUBEADM_SECTIONS: Readonly<Record<string, string>> = {
  "kube-apiserver": "apiServer",
  "kube-controller-manager": "controllerManager",
  "kube-scheduler": "scheduler",
};

/**
 * What a static pod runs with. kubeadm adds flags of its own, which are left out unless they are wanted now.
 * @param configuration What kubeadm was last given.
 */
export function staticPodOf(
  program: string,
  { manifest, configuration = "" }: { readonly manifest: string; readonly configuration?: string },
  wanted: SettingValues,
): { flags: SettingValues; version?: string } {
  const [{ command = [], image } = {}] = (documentsIn(manifest)[0] as Pod | undefined)?.spec?.containers ?? [];
  const sections = documentsIn(configuration)[1] as Record<string, { extraArgs?: { name: string }[] }> | undefined;
  const given = sections?.[KUBEADM_SECTIONS[program] ?? ""]?.extraArgs?.map(({ name }) => `--${name}`) ?? [];
  const flags = [...flagValues(command.map((word) => String(word).replaceAll("$$", "$")))];
  return {
    flags: new Map(flags.filter(([name]) => wanted.has(name) || given.includes(name))),
    version: image?.split(":v").at(-1),
  };
}

/** The host's paths that kubeadm is told to give a static pod. */
export function mountsOf(program: string, configuration: string): string[] {
  const sections = documentsIn(configuration)[1] as
    Record<string, { extraVolumes?: { hostPath: string }[] }> | undefined;
  return sections?.[KUBEADM_SECTIONS[program] ?? ""]?.extraVolumes?.map(({ hostPath }) => hostPath) ?? [];
}

/** A URL may hold a login, and a header a token. */
function shown(name: string, value?: string): string {
  if (value === undefined) return "(not set)";
  if (/^staticPodURLHeader/.test(name)) return SECRET;
  const plain = value.replace(/\/\/[^/@\s]+@/g, `//${SECRET}@`);
  const line = /^[^\s\p{C}]+$/u.test(plain) ? plain : JSON.stringify(plain);
  return line.length > LONGEST_VALUE ? `${line.slice(0, LONGEST_VALUE / 2)}...${line.slice(-LONGEST_VALUE / 2)}` : line;
}

/** As in "--event-ttl 1h -> 2h". */
export function changesBetween(old: SettingValues, wanted: SettingValues): string[] {
  return [...new Set([...wanted.keys(), ...old.keys()])]
    .filter((name) => old.get(name) !== wanted.get(name))
    .map((name) => `${name} ${shown(name, old.get(name))} -> ${shown(name, wanted.get(name))}`);
}

/**
 * Says what a step would start, restart and stop, by the rule of units.sh: a program restarts if it is not running, or is
 * older than its unit or than one of the step's files that the unit names. A static pod's manifest counts as its unit.
 */
import { basename } from "node:path";
import type { Facts } from "../plan";
import type { Action } from "../plan/actions";
import { changesBetween, fieldValues, flagValues, mountsOf, staticPodOf, unitFlags } from "../plan/setting-changes";
import { sha256, type HostFile, type Payload, type StepSpec } from "./spec";

export interface StepOnHost {
  readonly spec: StepSpec;
  readonly secrets: Payload;
  readonly facts: Facts;
  /** Gives "OLD -> NEW" for a downloaded program whose version changes. */
  versionChange(program: string): string | undefined;
}

type Found = Pick<Action, "action" | "unit" | "reason">;
/** For each of a step's files, why the step will write it. One that is right already has no reasons. */
type Writes = ReadonlyMap<string, readonly string[]>;

const UNITS = "/etc/systemd/system/";
const KUBEADM_CONFIGURATION = "/etc/kubernetes/kubeadm.yaml";

const listed = ({ settings }: Payload, key: string): string[] => [settings?.[key] ?? []].flat();
const names = (text: string, path: string): boolean =>
  text
    .split(path)
    .slice(1)
    .some((rest) => !/^\w/.test(rest));
const runsOn = ({ path, content }: HostFile): boolean =>
  path.endsWith(".service") && (!content.includes("\nType=oneshot") || content.includes("\nRemainAfterExit=yes"));

/** The inspection's word that a file was edited or deleted. A wrong mode is mended in place, and restarts nothing. */
function damageOf({ spec, facts }: StepOnHost, path: string): string | undefined {
  return facts.steps[spec.name]?.drift.find((each) => [`${path} was changed`, `${path} is missing`].includes(each));
}

/** A script fills in each `@word@` with one word, such as the name of the host's interface. */
function isFilledIn(wanted: string, text?: string): boolean {
  const parts = wanted.split(/@[a-z]+@/).map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  return text !== undefined && parts.length > 1 && new RegExp(`^${parts.join("\\S+")}$`).test(text);
}

function whyWritten(step: StepOnHost, { path, content }: HostFile): string[] {
  const [found, damage] = [step.facts.files[path], damageOf(step, path)];
  if (found?.sum === sha256(content) || (damage === undefined && isFilledIn(content, found?.text))) return [];
  // What someone has typed into a file on the host may be a secret, so it is never quoted.
  if (damage !== undefined) return [damage];
  if (listed(step.spec, "given").includes(path)) return [`${path} ${found ? "changes" : "is added"}`];
  if (step.secrets.files?.some((file) => file.path === path) && /\.(crt|key|conf)$/.test(path)) {
    return [path.endsWith(".conf") ? "a new kubeconfig" : "new certificates"];
  }
  const read = path.endsWith(".service")
    ? unitFlags
    : /\/(config|kube-proxy)\.yaml$/.test(path)
      ? fieldValues
      : undefined;
  const changes =
    read && found?.text && found.sum === found.recordedSum ? changesBetween(read(found.text), read(content)) : [];
  return changes.length > 0 ? changes : [`${path} changes`];
}

/** Each download is "URL SUMS MEMBER=PATH...". Only of a file that is no archive is the checksum that of the program. */
function programWrites(step: StepOnHost): [string, string[]][] {
  const { spec, facts, versionChange } = step;
  const architecture = facts.architecture === "aarch64" ? "arm64" : "amd64";
  return listed(spec, "download").flatMap((line) => {
    const [url = "", , ...members] = line.replaceAll("{arch}", architecture).split(" ");
    const pinned = listed(spec, "pin")
      .find((pin) => pin.startsWith(`${url} `))
      ?.slice(url.length + 1);
    const sum = pinned ?? facts.downloads[`${sha256(url).slice(0, 16)}-${basename(url)}`];
    return members.map((each): [string, string[]] => {
      const [member, path = ""] = each.split("=");
      const [found, change, damage] = [facts.files[path], versionChange(basename(path)), damageOf(step, path)];
      const isRight = member === "-" && sum !== undefined ? found?.sum === sum : found && !change && !damage;
      return [path, isRight ? [] : [change ?? damage ?? `${path} changes`]];
    });
  });
}

function ofUnit({ spec, facts }: StepOnHost, { path, content }: HostFile, writes: Writes): Found[] {
  const [name, unit] = [basename(path), basename(path, ".service")];
  const found = facts.units[name];
  if (found === undefined) return [{ action: "start", unit, reason: "it is new on this host" }];
  const named = [...writes.keys()].filter((each) => each === path || names(content, each));
  const reloaded = listed(spec, "reloaded");
  const read = named.filter((each) => !reloaded.includes(each));
  const reasonsFor = (paths: readonly string[]): string[] => [
    ...new Set(paths.flatMap((each) => writes.get(each) ?? [])),
  ];
  const newer = read.find((each) => (facts.files[each]?.modified ?? 0) > (found.started ?? Infinity));
  const reason =
    reasonsFor(read).join("; ") ||
    (found.started === undefined && `${name} is not running`) ||
    facts.steps[spec.name]?.drift.find((each) => each === `${name} keeps crashing`) ||
    (newer !== undefined && `it is older than ${newer}`);
  if (reason) return [{ action: "restart", unit, reason }];
  return reasonsFor(named).length > 0 ? [{ action: "reload", unit, reason: reasonsFor(named).join("; ") }] : [];
}

function isAsRecorded({ spec, secrets, facts }: StepOnHost, path: string): boolean {
  const wanted = [...(spec.files ?? []), ...(secrets.files ?? [])].find((file) => file.path === path);
  return wanted !== undefined && sha256(wanted.content) === facts.files[path]?.recordedSum;
}

function ofStaticPod(step: StepOnHost, unit: string, words: readonly string[], writes: Writes): Found[] {
  const { spec, facts } = step;
  const path = `/etc/kubernetes/manifests/${unit}.yaml`;
  const [manifest, damage] = [facts.files[path]?.text, damageOf(step, path)];
  if (damage !== undefined) return [{ action: "restart", unit, reason: damage }];
  if (manifest === undefined) return [{ action: "start", unit, reason: "it is new on this host" }];
  const configuration = damageOf(step, KUBEADM_CONFIGURATION) ? undefined : facts.files[KUBEADM_CONFIGURATION]?.text;
  const [wanted, [version]] = [flagValues(words), listed(spec, "version")];
  // The manifest holds a digest of the files that it names. One that was edited and is put back leaves that as it was.
  const isNewContent = (file: string): boolean => damageOf(step, file) === undefined || !isAsRecorded(step, file);
  const reloaded = listed(spec, "reloaded");
  const running = staticPodOf(unit, { manifest, configuration }, wanted);
  const reasons = new Set([
    ...(running.version === version ? [] : [`${running.version} -> ${version}`]),
    ...changesBetween(running.flags, wanted),
    ...[...writes].flatMap(([each, why]) =>
      names(manifest, each) && !reloaded.includes(each) && isNewContent(each) ? why : [],
    ),
  ]);
  const [had, gets] = [
    configuration ?? "",
    spec.files?.find((file) => file.path === KUBEADM_CONFIGURATION)?.content ?? "",
  ].map((text) => mountsOf(unit, text));
  if (configuration !== undefined && reasons.size === 0) {
    for (const each of gets ?? []) if (!had?.includes(each)) reasons.add(`${each} is added`);
    for (const each of had ?? []) if (!gets?.includes(each)) reasons.add(`${each} goes`);
  }
  if (reasons.size > 0) return [{ action: "restart", unit, reason: [...reasons].join("; ") }];
  const reason = reloaded.flatMap((each) => (names(manifest, each) && writes.get(each)) || []).join("; ");
  return reason ? [{ action: "reload", unit, reason }] : [];
}

/** systemd restarts a unit along with the one that it is bound to. */
function ofBoundUnits(units: readonly HostFile[], found: readonly Found[]): Found[] {
  return units.flatMap(({ path, content }): Found[] => {
    const [unit, boundTo] = [basename(path, ".service"), /^BindsTo=(.*)\.service$/m.exec(content)?.[1]];
    const cause = found.find((each) => each.action === "restart" && each.unit === boundTo);
    return cause && !found.some((each) => each.unit === unit) ? [{ ...cause, unit }] : [];
  });
}

export function restartsOf(step: StepOnHost): Found[] {
  const { spec, secrets, facts } = step;
  const files = [...(spec.files ?? []), ...(secrets.files ?? []), ...(spec.written?.(facts, secrets) ?? [])];
  const writes = new Map([
    ...programWrites(step),
    ...files.map((file) => [file.path, whyWritten(step, file)] as const),
  ]);
  const units = files.filter((file) => file.path.startsWith(UNITS) && runsOn(file));
  const started = units.flatMap((unit) => ofUnit(step, unit, writes));
  const unwanted = Object.entries(facts.units).filter(
    ([name, unit]) => unit.step === spec.name && unit.started !== undefined && !writes.has(UNITS + name),
  );
  return [
    ...started,
    ...ofBoundUnits(units, started),
    ...Object.entries(spec.staticPods ?? {}).flatMap(([unit, words]) => ofStaticPod(step, unit, words, writes)),
    ...unwanted.map(([name]): Found => ({
      action: "stop",
      unit: basename(name, ".service"),
      reason: "it is no longer needed",
    })),
  ];
}

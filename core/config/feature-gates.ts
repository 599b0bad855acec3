import type { Cluster, Flags } from "./cluster";
import { goBoolean } from "./go-values";
import type { Problem } from "./problems";
import { listsOf, unknownName, type Release } from "./upstream";
import { minorOf } from "./versions";

/** A key of the stack file that sets one program's gates. */
interface GateKey {
  readonly where: string;
  readonly program: string;
  readonly release: Release;
  /** With `--emulated-version` a program has the locks of an older minor. */
  readonly isEmulatingOlder?: boolean;
}

/** A program does not start with a gate that it does not know, or that is locked to the other value. */
export function gateProblems(
  name: string,
  isOn: boolean,
  { where, program, release, isEmulatingOlder }: GateKey,
): Problem[] {
  const { featureGates, gatesLacking } = listsOf(release.minor);
  const lock = featureGates.get(name);
  if (lock === undefined)
    return unknownName(where, "feature gate", name, release, (lists) => lists.featureGates.keys());
  if (gatesLacking[program]?.split(" ").includes(name)) {
    return [
      { where, what: `${program} has no feature gate "${name}"`, fix: "Set it only on the program that it is for" },
    ];
  }
  if (lock !== String(!isOn) || isEmulatingOlder) return [];
  return [{ where, what: `Kubernetes ${release.minor} locks the feature gate ${name} to ${lock}`, fix: "Remove it" }];
}

/** Judges the value of `--feature-gates`, in which each name may have `kube:` before it. */
export function gateFlagProblems(value: string, key: GateKey): Problem[] {
  const { where } = key;
  const pairs = value.split(",").filter((pair) => pair.trim() !== "");
  if (new Set(pairs.map((pair) => pair.includes(":"))).size > 1) {
    return [{ where, what: `only some gates of "${value}" have a prefix`, fix: "Leave out kube: everywhere" }];
  }
  return pairs.flatMap((pair) => {
    const [, name = "", given = ""] = /^\s*(?:kube\s*:\s*)?(\w+)\s*=\s*(\w+)\s*$/.exec(pair) ?? [];
    const isOn = goBoolean(given);
    return isOn === undefined
      ? { where, what: `"${pair}" is not valid`, fix: "Write NAME=true or NAME=false, with commas between gates" }
      : gateProblems(name, isOn, key);
  });
}

/** Those of `kubernetes.featureGates` that this program has. */
export function gatesOf({ kubernetes: { featureGates, version } }: Cluster, program: string): Record<string, boolean> {
  const has = ([name]: [string, boolean]): boolean =>
    !listsOf(minorOf(version)).gatesLacking[program]?.split(" ").includes(name);
  return Object.fromEntries(Object.entries(featureGates).filter(has));
}

/** The flag with those gates and then the program's own, which win. It is empty if the stack has none for all programs. */
export function gateFlag(cluster: Cluster, program: string, own: Flags = {}): Flags {
  const shared = Object.entries(gatesOf(cluster, program)).map((pair) => pair.join("="));
  // A program refuses a mix of gates with and without the prefix.
  const given = [own["feature-gates"] ?? []].flat().map((value) => value.replace(/kube\s*:/g, ""));
  return shared.length > 0 ? { "feature-gates": [...shared, ...given].join(",") } : {};
}

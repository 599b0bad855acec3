/** Asks the real programs what they take. With `--version` a program reads its flags, and then ends. */
import { messageOf } from "../../core/config";
import { run } from "../../core/supply/run";
import type { Gate } from "./feature-gates";
import { sourcesOf } from "./go-source";

/** Where the control plane's programs declare their flags. */
const FLAG_PACKAGES = [
  ...["kube-apiserver", "kube-controller-manager", "kube-scheduler"].map((program) => `kubernetes/cmd/${program}`),
  ...["kubernetes/pkg/kubeapiserver", "kubernetes/pkg/controlplane", "apiserver/pkg/server"],
  ...["component-base", "controller-manager", "cloud-provider"],
];

/** The flags that some program keeps out of its `--help`. */
export async function hiddenFlags(release: string): Promise<string[]> {
  const names = new Set<string>();
  for (const path of FLAG_PACKAGES) {
    const source = (await sourcesOf(`k8s.io/${path}`, release, { recursive: true })).join("\n");
    for (const [, name = ""] of source.matchAll(/\.(?:MarkDeprecated|MarkHidden|Lookup)\(\s*"([\w-]+)"/g)) {
      names.add(name.replaceAll("_", "-"));
    }
  }
  return [...names];
}

/** Each flag with the type of its value, which only `--help` tells. */
export async function flagsOf(program: string, help: string, hidden: readonly string[]): Promise<Map<string, string>> {
  const shown = help.matchAll(/^(?: {6}| {2}-\w, )--([a-z][\w-]*)(?: ([^\s[]+))?/gm);
  const flags = new Map([...shown].map(([, name = "", type = "bool"]) => [name, type]));
  for (const name of hidden.filter((each) => !flags.has(each))) {
    const said = await run([program, `--${name}=1`, "--version"]).catch(messageOf);
    if (!said.includes(`unknown flag: --${name}`)) flags.set(name, "hidden");
  }
  return flags;
}

/** A program's help names each of its gates but those that are generally available or deprecated. */
export function gatesIn(help: string): string[] {
  return [...help.matchAll(/\b(\w+)=true\|false \(/g)].map(([, name = ""]) => name);
}

/** Fails unless the program takes all of these gates. */
export async function confirmGates(program: string, gates: readonly Gate[]): Promise<void> {
  await run([program, `--feature-gates=${gates.map(({ name, isOn }) => `${name}=${isOn}`).join()}`, "--version"]);
}

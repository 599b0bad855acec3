/**
 * Writes `core/config/upstream/MINOR.yaml` for the minors that are named on the command line, or for all.
 * With `--source-only` it needs no programs, which can take long to build, and leaves out the flags.
 */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Document, visit } from "yaml";
import { messageOf } from "../../core/config";
import { PROGRAMS, type Component, type Groups, type ListsFile } from "../../core/config/upstream";
import { minorOf } from "../../core/config/versions";
import { run } from "../../core/supply/run";
import { chooseSource } from "../supply";
import { admissionPlugins, authorizationModes } from "./choices";
import { featureGates, type Gate } from "./feature-gates";
import { kubeProxyFields, kubeletFields } from "./kubelet-fields";
import { confirmGates, flagsOf, gatesIn, hiddenFlags } from "./programs";
import { packagePath } from "../../core/package";

/** One for each minor, since a patch release adds no flags, gates or fields. */
const RELEASES = ["1.33.4", "1.34.3", "1.35.4", "1.36.3", "1.37.2"];

function grouped(entries: Iterable<readonly [name: string, group: string]>): Groups {
  const all = [...entries].sort(([one], [other]) => (one < other ? -1 : 1));
  const namesIn = (group: string): string => all.flatMap(([name, own]) => (own === group ? name : [])).join(" ");
  return Object.fromEntries([...new Set(all.map(([, group]) => group))].sort().map((group) => [group, namesIn(group)]));
}

async function askPrograms(
  release: string,
  gates: readonly Gate[],
): Promise<Pick<ListsFile, "flags" | "gatesLacking">> {
  const folder = await (await chooseSource()).programs("kubernetes", release);
  const hidden = await hiddenFlags(release);
  const helps = new Map<string, string>();
  for (const name of [...Object.values(PROGRAMS), "kubelet"])
    helps.set(name, await run([join(folder, name), "--help"]));
  const helpOf = (name: string): string => helps.get(name) ?? "";

  const shown = [...new Set([...helps.values()].flatMap(gatesIn))];
  const missed = shown.filter((name) => !gates.some((gate) => gate.name === name));
  if (missed.length > 0) throw new Error(`Kubernetes ${release} also has the feature gates ${missed.join(", ")}`);
  const lackedBy = (name: string): string[] => shown.filter((gate) => !gatesIn(helpOf(name)).includes(gate));
  const lacking = [...helps.keys()].map((name) => [name, lackedBy(name).sort().join(" ")] as const);

  const ask = async (component: Component): Promise<Groups> => {
    const [name, lacked] = [PROGRAMS[component], lackedBy(PROGRAMS[component])];
    await confirmGates(
      join(folder, name),
      gates.filter((gate) => !lacked.includes(gate.name)),
    );
    return grouped(await flagsOf(join(folder, name), helpOf(name), hidden));
  };
  return {
    flags: {
      apiServer: await ask("apiServer"),
      controllerManager: await ask("controllerManager"),
      scheduler: await ask("scheduler"),
    },
    gatesLacking: Object.fromEntries(lacking.filter(([, names]) => names !== "")),
  };
}

async function listsFor(release: string, isSourceOnly: boolean): Promise<ListsFile> {
  const gates = await featureGates(release);
  return {
    ...(!isSourceOnly && (await askPrograms(release, gates))),
    featureGates: grouped(gates.map(({ name, isOn, isLocked }) => [name, isLocked ? String(isOn) : "unlocked"])),
    admissionPlugins: (await admissionPlugins(release)).join(" "),
    authorizationModes: (await authorizationModes(release)).join(" "),
    kubelet: await kubeletFields(release),
    kubeProxy: await kubeProxyFields(release),
  };
}

async function main(): Promise<void> {
  const { values, positionals: minors } = parseArgs({
    options: { "source-only": { type: "boolean" } },
    allowPositionals: true,
  });
  const isSourceOnly = values["source-only"] === true;
  const unknown = minors.filter((minor) => !RELEASES.map(minorOf).includes(minor));
  if (unknown.length > 0) throw new Error(`There is no release for ${unknown.join(", ")}. Add one to RELEASES.`);
  for (const release of RELEASES.filter((each) => minors.length === 0 || minors.includes(minorOf(each)))) {
    const document = new Document(await listsFor(release, isSourceOnly));
    document.commentBefore = ` npm run upstream-lists writes this from the source ${isSourceOnly ? "alone" : "and the programs"} of Kubernetes ${release}.`;
    visit(document, {
      Scalar: (_, node) => void (String(node.value).includes(" ") && (node.type = "BLOCK_FOLDED")),
      Map: (_, node) => void (node.flow = node.has("*")),
      Seq: (_, node) => void (node.flow = true),
    });
    const file = packagePath("core/config/upstream", `${minorOf(release)}.yaml`);
    writeFileSync(file, document.toString({ lineWidth: 120 }));
    console.log(`Wrote ${file}`);
  }
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

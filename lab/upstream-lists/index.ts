/** Writes `core/config/upstream/MINOR.yaml` for the minors that are named on the command line, or for all. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Document, visit } from "yaml";
import { messageOf } from "../../core/config";
import { PROGRAMS, type Component, type Groups, type ListsFile } from "../../core/config/upstream";
import { minorOf } from "../../core/config/versions";
import { run } from "../run";
import { chooseSource } from "../supply";
import { featureGates } from "./feature-gates";
import { kubeletFields } from "./kubelet-fields";
import { choicesIn, confirmGates, flagsOf, hiddenFlags } from "./programs";

/** One for each minor, since a patch release adds no flags, gates or fields. */
const RELEASES = ["1.33.4", "1.34.3", "1.35.4", "1.36.3", "1.37.2"];

function grouped(entries: Iterable<readonly [name: string, group: string]>): Groups {
  const all = [...entries].sort(([one], [other]) => (one < other ? -1 : 1));
  const namesIn = (group: string): string => all.flatMap(([name, own]) => (own === group ? name : [])).join(" ");
  return Object.fromEntries([...new Set(all.map(([, group]) => group))].sort().map((group) => [group, namesIn(group)]));
}

async function listsFor(release: string): Promise<ListsFile> {
  const folder = await (await chooseSource()).programs("kubernetes", release);
  const [gates, hidden] = [await featureGates(release), await hiddenFlags(release)];
  const ask = async (component: Component): Promise<Groups> => {
    const program = join(folder, PROGRAMS[component]);
    const help = await run([program, "--help"]);
    await confirmGates(program, help, gates);
    return grouped(await flagsOf(program, help, hidden));
  };
  const help = await run([join(folder, PROGRAMS.apiServer), "--help"]);
  return {
    flags: {
      apiServer: await ask("apiServer"),
      controllerManager: await ask("controllerManager"),
      scheduler: await ask("scheduler"),
    },
    featureGates: grouped(gates.map(({ name, isOn, isLocked }) => [name, isLocked ? String(isOn) : "unlocked"])),
    admissionPlugins: choicesIn(help, "enable-admission-plugins", "list of admission plugins").join(" "),
    authorizationModes: choicesIn(help, "authorization-mode", "list of").join(" "),
    kubelet: await kubeletFields(release),
  };
}

async function main(minors: readonly string[]): Promise<void> {
  const unknown = minors.filter((minor) => !RELEASES.map(minorOf).includes(minor));
  if (unknown.length > 0) throw new Error(`There is no release for ${unknown.join(", ")}. Add one to RELEASES.`);
  for (const release of RELEASES.filter((each) => minors.length === 0 || minors.includes(minorOf(each)))) {
    const document = new Document(await listsFor(release));
    document.commentBefore = ` npm run upstream-lists writes this from the source and the programs of Kubernetes ${release}.`;
    visit(document, {
      Scalar: (_, node) => void (String(node.value).includes(" ") && (node.type = "BLOCK_FOLDED")),
      Map: (_, node) => void (node.flow = node.has("*")),
      Seq: (_, node) => void (node.flow = true),
    });
    const file = join(__dirname, "../../core/config/upstream", `${minorOf(release)}.yaml`);
    writeFileSync(file, document.toString({ lineWidth: 120 }));
    console.log(`Wrote ${file}`);
  }
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

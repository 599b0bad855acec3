import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { packageFolder, sourcesOf } from "./go-source";

export interface Gate {
  readonly name: string;
  readonly isOn: boolean;
  readonly isLocked: boolean;
}

interface Listed {
  readonly name: string;
  readonly versionedSpecs: readonly {
    readonly default: boolean;
    readonly lockToDefault: boolean;
    readonly version: string;
  }[];
}

const LIST = "test/compatibility_lifecycle/reference/versioned_feature_list.yaml";
const minorNumber = (version: string): number => Number(version.split(".")[1]);

/** Each gate's name, by the name of its Go constant. A few differ. */
function namesIn(source: string): Map<string, string> {
  const constants = source.matchAll(/^\s*(\w+) +(?:featuregate\.)?Feature = "(\w+)"/gm);
  return new Map([...constants].map(([, constant = "", name = ""]) => [constant, name]));
}

/** Every program takes client-go's gates too, which upstream's list leaves out. */
async function clientGates(release: string): Promise<Gate[]> {
  const source = (await sourcesOf("k8s.io/client-go/features", release)).join("\n");
  return [...namesIn(source)].map(([constant, name]) => {
    const entry = new RegExp(`^\\t${constant}: +(?:\\{\\n[^]*?^\\t\\}|.*)`, "m").exec(source)?.[0];
    const newest = entry?.split("\n").findLast((line) => line.includes("Default:"));
    if (newest === undefined) throw new Error(`client-go gives the gate ${name} no default`);
    return { name, isOn: /\bDefault: true/.test(newest), isLocked: newest.includes("LockToDefault: true") };
  });
}

export async function featureGates(release: string): Promise<Gate[]> {
  const listed = parse(readFileSync(join(await packageFolder("k8s.io/kubernetes", release), LIST), "utf8")) as Listed[];
  const names = namesIn((await sourcesOf("k8s.io/kubernetes/pkg/features", release)).join("\n"));
  const own = listed.flatMap(({ name, versionedSpecs }) => {
    const spec = versionedSpecs.findLast(({ version }) => minorNumber(version) <= minorNumber(release));
    return spec ? { name: names.get(name) ?? name, isOn: spec.default, isLocked: spec.lockToDefault } : [];
  });
  const ofStages = ["AllAlpha", "AllBeta"].map((name) => ({ name, isOn: false, isLocked: false }));
  return [...new Map([...own, ...(await clientGates(release)), ...ofStages].map((gate) => [gate.name, gate])).values()];
}

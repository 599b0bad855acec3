import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Document, isScalar, visit } from "yaml";
import { Refusal, checkStackFile, refuse, refuseIfAny } from "../../core/config";
import { readText } from "../../core/config/files";
import { convert } from "./convert";
import { ROOT } from "../../core/package";
import { projectFiles } from "./project";

const EXAMPLES = join(ROOT, "examples");
const STACK_FILE = "Pulumi.prod.yaml";
const SCHEMA_LINE = "# yaml-language-server: $schema=node_modules/slipway/stack.schema.json\n";
const IGNORED = "node_modules/\nbundle/\nslipway-unwiped.txt\n*.slipway-backup\n";

type Files = Record<string, string>;

function exampleFiles(given: string): Files {
  const names = readdirSync(EXAMPLES).flatMap((file) => /^(.*)\.yaml$/.exec(file)?.[1] ?? []);
  const name = given
    .trim()
    .toLowerCase()
    .replace(/\.yaml$/, "");
  if (!names.includes(name)) refuse("--example", `there is no example "${given}"`, `Use one of ${names.join(", ")}`);
  const text = readText(join(EXAMPLES, `${name}.yaml`));
  const below = text.includes("slipway:modules")
    ? readdirSync(join(EXAMPLES, "modules"), { recursive: true, encoding: "utf8" })
    : [];
  const modules = below.map((path) => join("modules", path)).filter((path) => statSync(join(EXAMPLES, path)).isFile());
  return {
    [STACK_FILE]: SCHEMA_LINE + text,
    ...Object.fromEntries(modules.map((path) => [path, readText(join(EXAMPLES, path))])),
  };
}

export function stackText(config: object): string {
  const document = new Document(JSON.parse(JSON.stringify({ config })), { version: "1.1" });
  visit(document, { Seq: (_, list) => void (list.flow = list.items.every(isScalar)) });
  return SCHEMA_LINE + document.toString({ directives: false, flowCollectionPadding: false });
}

function withStartScript(): string {
  const manifest = (existsSync("package.json") ? JSON.parse(readText("package.json")) : { private: true }) as {
    type?: string;
    scripts?: object;
  };
  if (manifest.type === "module")
    refuse("package.json", 'it has "type": "module"', "Remove that, or use an empty folder");
  return `${JSON.stringify({ ...manifest, scripts: { start: "slipway start", ...manifest.scripts } }, undefined, 2)}\n`;
}

export async function init({ example, from }: { example?: string; from?: string }): Promise<void> {
  const converted = from === undefined ? undefined : await convert(from);
  const isProject = existsSync("Pulumi.yaml") && /^name: *slipway\s*$/m.test(readText("Pulumi.yaml"));
  const lab = SCHEMA_LINE + readFileSync(join(ROOT, "Pulumi.dev.yaml"), "utf8").replace(/.*\n/, "");
  const files: Files = {
    ...(!isProject && { ...projectFiles(), "Pulumi.dev.yaml": lab }),
    ...(example !== undefined && exampleFiles(example)),
    ...(converted && { [STACK_FILE]: stackText(converted.config) }),
  };
  const taken = Object.keys(files).filter((path) => existsSync(path) && readText(path) !== files[path]);
  refuseIfAny(
    taken.map((where) => ({
      where,
      what: "it exists, and nothing was written",
      fix: "Move it away, or use an empty folder",
    })),
  );
  if (!isProject) files["package.json"] = withStartScript();
  if (!existsSync(".gitignore")) files[".gitignore"] = IGNORED;
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    console.log(`Wrote ${path}`);
  }

  if (converted) {
    const orImport =
      converted.tool === "kubespray" ? " To take over the one that is running, use slipway import instead." : "";
    console.log(`\nThis describes a new cluster like ${converted.tool}'s, on clean hosts.${orImport}`);
    if (converted.left.length > 0)
      console.log(["What is not carried over, or will differ:", ...converted.left].join("\n  - "));
    try {
      checkStackFile(STACK_FILE);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      console.log(`\n${STACK_FILE} needs your hand. ${error.message}`);
    }
  }
  console.log("\nFrom here:\n  npm start    as root on Linux: build three nodes in a local lab");
  if (STACK_FILE in files) console.log(`  edit ${STACK_FILE}, and run: npx slipway check ${STACK_FILE}`);
}

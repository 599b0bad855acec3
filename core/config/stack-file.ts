import { statSync } from "node:fs";
import { LineCounter, isPair, isScalar, parseDocument, visit, type Document } from "yaml";
import { readText } from "./files";
import { takesYesOrNo } from "./json-schema";
import { isMapping } from "./overlay";
import { keyName, messageOf, refuse, Refusal, type Path, type Problem } from "./problems";
import { SECRET, isSecret, staysEncrypted } from "./secrets";

const MOST_FILE_BYTES = 1024 * 1024;
/** Pulumi passes the config in one environment variable, and Linux allows no more than this. */
const MOST_CONFIG_BYTES = 128 * 1024 - "PULUMI_CONFIG=\0".length;
/** Pulumi's YAML reader takes these for numbers or dates, where ours sees text. */
const TYPED_BY_PULUMI = /^([-+]?\d[\d_]*_[\d_]*(\.\d+)?|[-+]?0[bB][01_]+|\d{4}-\d\d?-\d\d?)$/;

export interface StackFile {
  /** What Pulumi would hand to the program, with `SECRET` for each `secure:` value. */
  readonly config: Record<string, unknown>;
  /** Mistakes that only the file's text shows. */
  readonly problems: readonly Problem[];
}

function tooLarge(file: string): never {
  refuse(
    file,
    "its config, with aliases expanded, is over the 128 KiB that Pulumi can hand to a program",
    "Use count for groups of hosts, and paths for certificates",
  );
}

/** A key with no prefix belongs to the project, as it does for Pulumi. */
export function ownKey(key: string): string | undefined {
  return key.includes(":") ? /^slipway:(.*)$/.exec(key)?.[1] : key;
}

function alteredScalars(document: Document): Problem[] {
  const problems: Problem[] = [];
  visit(document, {
    Scalar(position, node, parents) {
      const names = parents.flatMap((parent) =>
        isPair(parent) && isScalar(parent.key) ? [String(parent.key.value)] : [],
      );
      const section = ownKey(names[1] ?? ":");
      if (position === "key" || names[0] !== "config" || section === undefined || node.type !== "PLAIN") return;
      const path = [section, ...names.slice(2)];
      const source = node.source ?? "";
      const typed = typeof node.value === "number" || (typeof node.value === "boolean" && !path.includes("extraArgs"));
      const altered = typed ? String(node.value) !== source : TYPED_BY_PULUMI.test(source);
      // The kubelet's fields are read by their types, but Pulumi would already have taken 0110 for octal.
      const isHarmless = path.includes("kubelet") && !/^[-+]?0\d/.test(source);
      if (!altered || isHarmless || (typeof node.value === "boolean" && takesYesOrNo(path))) return;
      const what = isSecret(path) ? "its value" : source;
      problems.push({
        where: keyName(path),
        what: `YAML does not read ${what} as it is written`,
        fix: "Put it in quotes",
      });
    },
  });
  return problems;
}

/** Expands aliases against a budget, so that a file of aliases of aliases is refused before it fills the memory. */
function expander(file: string, problems: Problem[]): (value: unknown, path: Path, own: boolean) => unknown {
  let budget = MOST_CONFIG_BYTES;
  return function expand(value, path, own): unknown {
    budget -= typeof value === "string" ? value.length + 1 : 1;
    if (budget < 0) tooLarge(file);
    if (path.length > 64)
      refuse(file, `${String(path[0])} is nested without end`, "Remove the alias that holds itself");
    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index], own));
    if (!isMapping(value)) return value;
    if (Object.keys(value).join() === "secure") {
      if (own && !staysEncrypted(path)) {
        problems.push({
          where: keyName(path),
          what: "it is a secure value, but this key's value is written to hosts and state in plain text",
          fix: "Set it without --secret",
        });
      }
      return SECRET;
    }
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, expand(item, [...path, name], own)]));
  };
}

function readDocument(file: string): Document {
  let text: string;
  try {
    const { size } = statSync(file);
    if (size > MOST_FILE_BYTES) refuse(file, `it has ${size} bytes`, "A stack file holds at most 1 MB");
    // To Pulumi a lone CR ends a line too.
    text = readText(file).replace(/\r\n?/g, "\n");
  } catch (error) {
    if (error instanceof Refusal) throw error;
    refuse(file, `it cannot be read (${messageOf(error)})`, "Give the path of a stack file, such as Pulumi.dev.yaml");
  }
  if (text.includes("\0")) refuse(file, "it is not UTF-8 text", "Save it as UTF-8");
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a password. The library's check for repeated keys is quadratic.
  const document = parseDocument(text, { merge: true, prettyErrors: false, lineCounter, uniqueKeys: false });
  const at = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  const problems = document.errors.map(({ pos, message }) => ({
    where: at(pos[0]),
    what: message.split(": ")[0] ?? "",
    fix: "Correct the YAML there",
  }));
  const pasted = /^(?: *[\w:-]+:| *)\u00a0/m.exec(text);
  if (pasted) refuse(at(pasted.index), "it has a no-break space, as text from a web page may", "Type a plain space");
  visit(document, {
    Map(_, map) {
      const seen = new Set<string>();
      for (const key of map.items.map((item) => item.key).filter(isScalar)) {
        const name = String(key.source);
        if (seen.has(name))
          problems.push({ where: at(key.range?.[0]), what: `the key ${name} is repeated`, fix: "Keep one" });
        seen.add(name);
      }
    },
  });
  if (problems.length > 0) throw new Refusal(problems);
  return document;
}

const MOST_MERGED_COPIES = 5000;

export function readStackFile(file: string): StackFile {
  const document = readDocument(file);
  let content: unknown;
  try {
    content = document.toJS({ maxAliasCount: MOST_MERGED_COPIES });
  } catch (error) {
    if (messageOf(error).includes("Excessive alias count")) tooLarge(file);
    refuse(file, messageOf(error), "Correct the YAML");
  }
  if (!isMapping(content) || !isMapping(content.config)) {
    refuse(file, "it has no config: mapping", "Put the slipway: keys under config:");
  }
  const problems = alteredScalars(document);
  for (const key of Object.keys(content).filter((name) => name.startsWith("slipway:"))) {
    problems.push({
      where: key,
      what: "it is outside config:, where Pulumi ignores it",
      fix: "Indent it under config:",
    });
  }
  const expand = expander(file, problems);
  const entries = Object.entries(content.config).map(
    ([key, value]) => [key, expand(value, [ownKey(key) ?? key], ownKey(key) !== undefined)] as const,
  );
  const handedOver = entries.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  if (Buffer.byteLength(JSON.stringify(Object.fromEntries(handedOver))) > MOST_CONFIG_BYTES) tooLarge(file);
  return { config: Object.fromEntries(entries), problems };
}

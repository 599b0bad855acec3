/** Reads the files that `slipway:openshift.manifests` names. */
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import { localPath, readText } from "./files";
import { Mistake, list, scalar, type Value } from "./values";

const word = z.string().min(1);
const kubeObject = z.object({ apiVersion: word, kind: word, metadata: z.object({ name: word }) });

function objectsIn(file: string): string[] {
  const [name, text] = [basename(file), readText(file).replace(/\r\n?/g, "\n")];
  if (text.includes("\0")) throw new Mistake(`${name} is not UTF-8: save it as that`);
  return parseAllDocuments(text, { version: "1.1" }).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new Mistake(`${name} is not YAML: correct its line ${error.linePos?.[0].line ?? 1}`);
    const content: unknown = document.toJS();
    if (content === null) return [];
    if (document.has("variant")) throw new Mistake(`${name} is Butane's input: give what butane makes of it`);
    if (!kubeObject.safeParse(content).success)
      throw new Mistake(`Give each object in ${name} an apiVersion, a kind and a metadata.name`);
    return `${text.slice(document.range[0], document.range[1]).trimEnd()}\n`;
  });
}

function objectsAt(path: string): string[] {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found === undefined) throw new Mistake("There is no such file or folder");
  const isManifest = (name: string): boolean => /^[^.].*\.(ya?ml|json|bu)$/i.test(name);
  const names = found.isDirectory() ? readdirSync(path).filter(isManifest).sort() : [""];
  // What butane has made usually lies beside its input.
  const isTranslated = (name: string): boolean =>
    names.includes(name.replace(/\.bu$/, ".yaml")) && name.endsWith(".bu");
  const objects = names.filter((name) => !isTranslated(name)).flatMap((name) => objectsIn(join(path, name)));
  if (objects.length === 0) throw new Mistake("It holds no object: give a YAML or JSON file, or a folder with some");
  return objects;
}

/** Gives the text of each object as it was written, since the bootstrap machine reads only a file's first. */
export function manifests(directory: string): Value<string[]> {
  const path = scalar("Give the path of a file or a folder", (text) => objectsAt(localPath(directory, text)));
  return list(path).transform((objects) => objects.flat());
}

/** Edits a stack file's text in place, so that its comments, layout and line ends stay as they are. */
import { isAlias, isMap, isScalar, isSeq, parseDocument, type Document, type Node } from "yaml";
import type { PlainSecret } from "../core/config/plain-secrets";

/** To Pulumi a lone CR ends a line too. Taking it for LF moves nothing in the text. */
export const documentOf = (text: string): Document =>
  parseDocument(text.replace(/\r(?!\n)/g, "\n"), { uniqueKeys: false });

/** Follows aliases and `<<` merges to the node in which a value is written. */
function nodeAt(document: Document, given: unknown, path: readonly string[]): Node | undefined {
  const node = isAlias(given) ? given.resolve(document) : (given as Node | undefined);
  if (path.length === 0) return node;
  if (isSeq(node) && /^\d+$/.test(path[0] ?? "")) return nodeAt(document, node.items[Number(path[0])], path.slice(1));
  if (isSeq(node)) return node.items.map((item) => nodeAt(document, item, path)).find(Boolean);
  if (!isMap(node)) return undefined;
  const valueOf = (name?: string): unknown =>
    node.items.find(({ key }) => isScalar(key) && String(key.value) === name)?.value;
  const own = valueOf(path[0]);
  return own ? nodeAt(document, own, path.slice(1)) : nodeAt(document, valueOf("<<"), path);
}

function replaced(text: string, edits: ReadonlyMap<Node, string>): string {
  const places = [...edits].map(([{ range }, edit]) => ({ start: range?.[0] ?? 0, end: range?.[1] ?? 0, edit }));
  return places
    .sort((one, other) => other.start - one.start)
    .reduce((now, { start, end, edit }) => {
      // A block's range takes in the line ends after it.
      const { length } = now.slice(start, end).trimEnd();
      return now.slice(0, start) + edit + now.slice(start + length);
    }, text);
}

/** A section that is written as JSON text has no place for `secure:`. Without its quotes it is the same mapping. */
function withSectionsUnquoted(text: string, secrets: readonly PlainSecret[]): string {
  const document = documentOf(text);
  const sections = secrets.map(({ path }) => nodeAt(document, document.contents, ["config", ...path.slice(0, 1)]));
  const unquoted = (json: unknown): string =>
    JSON.stringify(JSON.parse(String(json)), undefined, 1).replace(/\n */g, " ");
  return replaced(text, new Map(sections.filter(isScalar).map((node) => [node, unquoted(node.value)])));
}

/** Gives the text with a `secure:` value in each secret's place. One that several keys share is encrypted once. */
export async function withSecureValues(
  given: string,
  secrets: readonly PlainSecret[],
  encrypt: (plain: string) => Promise<string>,
): Promise<string> {
  const text = withSectionsUnquoted(given, secrets);
  const document = documentOf(text);
  const edits = new Map<Node, string>();
  for (const secret of secrets) {
    const node = nodeAt(document, document.contents, ["config", ...secret.path]);
    if (node === undefined || edits.has(node)) continue;
    // The source is what was typed, where YAML would make a number of 0123.
    const plain = (isScalar(node) ? node.source : undefined) ?? secret.text;
    edits.set(node, `{ secure: ${JSON.stringify(await encrypt(plain))} }`);
  }
  return replaced(text, edits);
}

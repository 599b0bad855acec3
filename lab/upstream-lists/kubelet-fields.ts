/** Reads KubeletConfiguration and KubeProxyConfiguration from their Go types. Upstream's OpenAPI schema would not do: it leaves out `logging`. */
import type { FieldType } from "../../core/config/upstream";
import { sourcesOf } from "./go-source";

const BUILT_IN = /^(bool|string|u?int(32|64)|float(32|64))$/;

/** These read themselves from one value, whatever fields they have in Go. */
const OWN_FORMS: Readonly<Record<string, string>> = {
  "k8s.io/apimachinery/pkg/apis/meta/v1.Duration": "duration",
  "k8s.io/apimachinery/pkg/apis/meta/v1.Time": "string",
  "k8s.io/apimachinery/pkg/api/resource.Quantity": "quantity",
  "k8s.io/apimachinery/pkg/api/resource.QuantityValue": "quantity",
  "k8s.io/component-base/logs/api/v1.TimeOrMetaDuration": "durationOrNanoseconds",
};

/** Where a type is written, which decides what the names in it refer to. */
interface Scope {
  readonly release: string;
  readonly path: string;
  readonly source: string;
}

function importOf(alias: string, { source, path }: Scope): string {
  const imports = [...source.matchAll(/^(?:import |\t)(?:(\w+) )?"([\w./-]+)"$/gm)];
  const found = imports.find(([, given, target]) => (given ?? target?.split("/").at(-1)) === alias)?.[2];
  if (found === undefined) throw new Error(`${path} imports no ${alias}`);
  return found;
}

async function fieldsOf(body: string, scope: Scope): Promise<FieldType> {
  const fields: Record<string, FieldType> = {};
  const withoutComments = body.replace(/^\s*(\/\/.*|\/\*[^]*?\*\/)/gm, "");
  for (const line of withoutComments.split("\n").filter((each) => each.trim() !== "")) {
    const [, type = "", name] = /(\S+)\s+`[^`]*json:"([^",]*)/.exec(line) ?? [];
    if (name === "-") continue;
    // A struct that is embedded with no name of its own lends its fields.
    if (name === "") Object.assign(fields, await typeOf(type, scope));
    else if (name !== undefined) fields[name] = await typeOf(type, scope);
    else throw new Error(`${scope.path} has a field with no JSON name: ${line}`);
  }
  return fields;
}

async function declaredType(path: string, name: string, release: string): Promise<FieldType> {
  const own = OWN_FORMS[`${path}.${name}`];
  if (own !== undefined) return own;
  const declaration = new RegExp(`^type ${name} (?:struct \\{\\n([^]*?)^\\}|(?:= )?(\\S+)$)`, "m");
  for (const source of await sourcesOf(path, release)) {
    const [, body, other] = declaration.exec(source) ?? [];
    if (body !== undefined) return fieldsOf(body, { release, path, source });
    if (other !== undefined) return typeOf(other, { release, path, source });
  }
  throw new Error(`${path} declares no type ${name}`);
}

async function typeOf(written: string, scope: Scope): Promise<FieldType> {
  const type = written.replace(/^\*/, "");
  if (BUILT_IN.test(type)) return type;
  if (type.startsWith("[]")) return [await typeOf(type.slice(2), scope)];
  if (type.startsWith("map[")) return { "*": await typeOf(type.slice(type.indexOf("]") + 1), scope) };
  const [name = "", alias] = type.split(".").reverse();
  return declaredType(alias === undefined ? scope.path : importOf(alias, scope), name, scope.release);
}

export function kubeletFields(release: string): Promise<FieldType> {
  return declaredType("k8s.io/kubelet/config/v1beta1", "KubeletConfiguration", release);
}

export function kubeProxyFields(release: string): Promise<FieldType> {
  return declaredType("k8s.io/kube-proxy/config/v1alpha1", "KubeProxyConfiguration", release);
}

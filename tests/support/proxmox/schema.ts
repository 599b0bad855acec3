/** Checks a request against the schema that Proxmox publishes with its API viewer. No registry serves that file. */
import { readFileSync } from "node:fs";

const FILE = process.env.PROXMOX_API_SCHEMA;
let methods;

function methodsIn(nodes) {
  return nodes.flatMap(({ path, info = {}, children = [] }) => [
    ...Object.entries(info).map(([method, spec]) => ({
      pattern: new RegExp(`^${method} ${path.slice(1).replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}/?$`),
      spec,
    })),
    ...methodsIn(children),
  ]);
}

/** A value such as `virtio=MAC,bridge=vmbr0` has a schema of its own. */
function optionsFault(text, format) {
  const entries = text.split(",").map((part) => {
    if (part.includes("=")) return part.split(/=(.*)/, 2);
    return [Object.keys(format).find((key) => format[key].default_key), part];
  });
  const resolved = entries.flatMap(([key, value]) => [
    [format[key]?.alias ?? key, value],
    ...(format[key]?.keyAlias ? [[format[key].keyAlias, key]] : []),
  ]);
  if (new Set(resolved.map(([key]) => key)).size < resolved.length) return "duplicate key in comma-separated list";
  const own = Object.fromEntries(Object.entries(format).filter(([, spec]) => !spec.alias));
  return Object.entries(faultsOf(Object.fromEntries(resolved), own))[0]?.join(": ");
}

function valueFault(value, { type, enum: choices, pattern, minimum, maximum, maxLength, format }) {
  const shapes = { integer: /^-?\d+$/, number: /^-?[\d.]+$/, boolean: /^[01]$/ };
  if (shapes[type]?.test(value) === false) return `type check ('${type}') failed`;
  if (choices && !choices.includes(value)) return `value '${value}' is not in the enumeration`;
  // Perl writes a group's flags in a way that JavaScript does not know.
  const expression = pattern && new RegExp(`^(?:${pattern.replace(/\(\?\^\w*:/g, "(?:")})$`);
  if (expression?.test(value) === false) return "value does not match the regex pattern";
  if (Number(value) < minimum || Number(value) > maximum || value.length > maxLength) return "value is out of range";
  return typeof format === "object" ? optionsFault(value, format) : undefined;
}

function faultsOf(values, properties) {
  const missing = Object.keys(properties).filter((key) => !properties[key].optional && !(key in values));
  const faults = Object.entries(values).map(([key, value]) => {
    const spec = properties[key] ?? properties[key.replace(/\d+$/, "[n]")];
    return [key, spec ? valueFault(value, spec) : "property is not defined in schema"];
  });
  return Object.fromEntries([...missing.map((key) => [key, "property is missing"]), ...faults].filter(([, is]) => is));
}

/** Gives what the server would say of each parameter that it refuses. */
export function schemaFaults(line, values) {
  if (FILE === undefined) return {};
  if (methods === undefined) {
    const text = readFileSync(FILE, "utf8");
    methods = methodsIn(JSON.parse(text.slice(text.indexOf("["), text.indexOf("\n]") + 2)));
  }
  const { pattern, spec } = methods.find((method) => method.pattern.test(line)) ?? {};
  if (!spec?.allowtoken) return { path: `a token cannot call ${line}` };
  const inPath = Object.entries(pattern.exec(line).groups ?? {}).map(([key, text]) => [key, decodeURIComponent(text)]);
  return faultsOf({ ...values, ...Object.fromEntries(inPath) }, spec.parameters.properties ?? {});
}

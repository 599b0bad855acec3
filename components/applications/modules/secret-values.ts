/** Compares two renderings of a chart, to find what it makes at random and what it makes from secrets. */
import { refuse } from "../../../core/config";
import { isMapping } from "../../../core/config/overlay";
import { identityOf, type FieldPath, type KubeObject } from "../cluster/object";

const MOST_NAMED = 5;

/** The fields of `one` that `other` lacks or has otherwise. */
function differences(one: unknown, other: unknown, path: FieldPath = []): FieldPath[] {
  const areAlike = (isMapping(one) && isMapping(other)) || (Array.isArray(one) && Array.isArray(other));
  if (!areAlike) return one === other ? [] : [path];
  return Object.entries(one).flatMap(([key, value]) =>
    differences(value, (other as Record<string, unknown>)[key], [...path, key]),
  );
}

const twinIn = (objects: readonly KubeObject[], object: KubeObject): KubeObject | undefined =>
  objects.find((each) => identityOf(each) === identityOf(object));

/** A password that is made anew in each run would lock out whatever stored the first. */
export function refuseRandomFields(first: readonly KubeObject[], second: readonly KubeObject[], module: string): void {
  const fields = first.flatMap((object) => {
    const twin = twinIn(second, object);
    const paths = twin ? differences(object, twin) : [["metadata", "name"]];
    return paths.map((path) => `${path.join(".")} of ${object.kind} ${object.metadata.name}`);
  });
  if (fields.length === 0) return;
  refuse(
    `the chart of the module ${module}`,
    `it makes these anew in every run: ${fields.slice(0, MOST_NAMED).join(", ")}`,
    `Give the chart fixed values for them, under slipway:modules.secretValues.${module}`,
  );
}

/** The same values with other text, so that whatever is made from them changes too. */
export function altered(values: unknown): unknown {
  if (Array.isArray(values)) return values.map(altered);
  if (!isMapping(values))
    return typeof values === "string" ? values.replace(/[^]/g, (each) => (each === "a" ? "b" : "a")) : values;
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, altered(value)]));
}

/** @param others As rendered from altered secrets. Where the chart refuses those, all but the objects' names is secret. */
export function withSecretFields(
  objects: readonly KubeObject[],
  others: readonly KubeObject[] | undefined,
  module: string,
): KubeObject[] {
  return objects.map((object) => {
    const { apiVersion, kind, metadata } = object;
    const twin = others
      ? twinIn(others, object)
      : { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
    if (twin === undefined) {
      const what = `the name of a ${kind} is made from them, and Pulumi cannot keep a name secret`;
      refuse(`slipway:modules.secretValues.${module}`, what, "Move that value to the module's values.yaml");
    }
    return {
      ...object,
      secretFields: differences(object, { ...twin, metadata: { labels: {}, annotations: {}, ...twin.metadata } }),
    };
  });
}

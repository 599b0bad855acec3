import { storedResources, type StoredResource } from "../../state";
import { identityOf, type KubeObject } from "./object";

export const OWNER = "slipway/stack";
export const FIELD_MANAGER = "pulumi.com/patchFieldManager";

/** Several patches of one object differ by their field managers. An object with neither annotation is not Slipway's. */
function keyOf(object: KubeObject<unknown>): string {
  const { annotations = {} } = object.metadata;
  return [identityOf(object), OWNER in annotations, annotations[FIELD_MANAGER]].join(" ");
}

async function indexObjects(): Promise<ReadonlyMap<string, readonly StoredResource[]>> {
  const index = new Map<string, StoredResource[]>();
  for (const resource of await storedResources()) {
    if (!resource.type.startsWith("kubernetes:") || resource.inputs?.metadata === undefined) continue;
    const key = keyOf(resource.inputs as KubeObject);
    index.set(key, [...(index.get(key) ?? []), resource]);
  }
  return index;
}

let index: ReturnType<typeof indexObjects> | undefined;

/** The resources in the state that stand for an object of this kind and name, in whichever cluster. */
export async function storedAs(object: KubeObject<unknown>): Promise<readonly StoredResource[]> {
  return (await (index ??= indexObjects())).get(keyOf(object)) ?? [];
}

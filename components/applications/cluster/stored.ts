import { providerOf, storedResources, type StoredResource } from "../../state";
import { identityOf, type KubeObject } from "./object";

export const COMPONENT = "slipway:index:KubeCluster";
export const FIELD_MANAGER = "pulumi.com/patchFieldManager";

/** Several patches of one object differ by their field managers. */
const keyOf = (object: KubeObject<unknown>): string =>
  `${identityOf(object)} ${object.metadata.annotations?.[FIELD_MANAGER] ?? ""}`;

/** Those that a `KubeCluster` has declared, in whichever cluster. */
export async function storedObjects(): Promise<StoredResource[]> {
  return (await storedResources()).filter(
    (resource) => providerOf(resource)?.includes(`${COMPONENT}$`) && resource.inputs?.metadata !== undefined,
  );
}

async function indexObjects(): Promise<ReadonlyMap<string, readonly StoredResource[]>> {
  const index = new Map<string, StoredResource[]>();
  for (const resource of await storedObjects()) {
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

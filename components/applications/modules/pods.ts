/** Points the pods in a module's objects at the images that Slipway carries. */
import { isMapping } from "../../../core/config/overlay";
import type { Image } from "../../../core/supply/images/archive";
import { fullImageName, nameIn } from "../../../core/supply/images/names";
import type { KubeObject } from "../cluster/object";
import { sha256 } from "../../../core/steps/spec";
import { PULL_SECRET } from "./render";

interface Pod {
  metadata?: { annotations?: Record<string, string> };
  spec: {
    containers: { image?: string; imagePullPolicy?: string }[];
    initContainers?: Pod["spec"]["containers"];
    imagePullSecrets?: { name: string }[];
  };
}

/** A pod or its template, wherever a kind keeps it. A CRD's schema only describes one. */
function podsIn(value: unknown): Pod[] {
  if (typeof value !== "object" || value === null) return [];
  const { spec } = value as { spec?: unknown };
  return isMapping(spec) && Array.isArray(spec.containers) ? [value as Pod] : Object.values(value).flatMap(podsIn);
}

const containersOf = ({ spec }: Pod): Pod["spec"]["containers"] => [...(spec.initContainers ?? []), ...spec.containers];

export function imagesNamedIn(objects: readonly KubeObject[]): string[] {
  return podsIn(objects)
    .flatMap(containersOf)
    .flatMap(({ image }) => (image ? fullImageName(image) : []));
}

/** The digest goes into the pod, so that a new image under an old tag makes a new pod. */
export function withImages(given: KubeObject, images: readonly Image[], registry?: string): KubeObject {
  const object = structuredClone(given);
  const namesOf = ({ name }: Image): string[] => [name, ...(registry ? [nameIn(registry, name)] : [])];
  // Only the built-in kinds are sure to have these fields.
  const isBuiltIn = /^(v1|apps\/|batch\/)/.test(object.apiVersion);
  for (const pod of podsIn(object)) {
    const digests = containersOf(pod).flatMap((container) => {
      const image = images.find((each) => namesOf(each).includes(fullImageName(container.image ?? "")));
      if (image === undefined) return [];
      const { digest } = image.descriptor;
      if (registry) container.image = `${nameIn(registry, image.name).replace(/@.*/, "")}@${digest}`;
      else container.imagePullPolicy = "IfNotPresent";
      return digest;
    });
    if (!isBuiltIn) continue;
    if (registry) {
      const theirs = (pod.spec.imagePullSecrets ?? []).filter(({ name }) => name !== PULL_SECRET);
      pod.spec.imagePullSecrets = [...theirs, { name: PULL_SECRET }];
    } else if (digests.length > 0) {
      const annotations = { ...pod.metadata?.annotations, "slipway/images": sha256(...digests).slice(0, 16) };
      pod.metadata = { ...pod.metadata, annotations };
    }
  }
  return object;
}

import { Refusal, refuseIfAny, type ModuleSettings, type Problem } from "../../../core/config";
import type { Bundle } from "../../../core/supply/bundle";
import { imagesIn, type Image } from "../../../core/supply/images/archive";
import { fullImageName, nameIn } from "../../../core/supply/images/names";
import { inNamespace } from "../cluster/kinds";
import { identityOf, type KubeObject } from "../cluster/object";
import { chosenModules, type Module } from "./catalog";
import { imagesNamedIn, withImages } from "./pods";
import { renderModule, type Surroundings } from "./render";

export interface RenderedModule extends Pick<Module, "name" | "dependsOn" | "namespace"> {
  readonly objects: readonly KubeObject[];
}

/** All that can be known of the modules with no cluster. */
export interface PreparedModules {
  readonly settings: ModuleSettings;
  /** Each after its dependencies. */
  readonly modules: readonly RenderedModule[];
  /** Those that are to be pushed or loaded. */
  readonly images: readonly Image[];
}

export interface ReadModules {
  readonly modules: readonly RenderedModule[];
  /** From the modules' own archives. */
  readonly own: readonly Image[];
  /** The images that they run and do not hold. */
  readonly foreign: readonly string[];
}

export async function readModules(settings: ModuleSettings, surroundings: Surroundings): Promise<ReadModules> {
  const { ingressDomainSuffix, skipLoadImages } = settings;
  const problems: Problem[] = [];
  const noting = <T>(work: Promise<T[]>): Promise<T[]> =>
    work.catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems);
      return [];
    });
  const [modules, own]: [(Module & RenderedModule)[], Image[]] = [[], []];
  for (const module of chosenModules(settings)) {
    modules.push({ ...module, objects: await noting(renderModule(module, { ...surroundings, ingressDomainSuffix })) });
    for (const archive of skipLoadImages ? [] : module.archives) own.push(...(await noting(imagesIn(archive))));
  }
  refuseIfAny(problems);
  const named = modules.flatMap(({ objects, images }) => [...imagesNamedIn(objects), ...images.map(fullImageName)]);
  const isForeign = (name: string): boolean =>
    !name.startsWith(`${surroundings.registry}/`) && !own.some((image) => image.name === name);
  return { modules, own, foreign: skipLoadImages ? [] : [...new Set(named)].filter(isForeign) };
}

function clashes<T>(
  items: readonly T[],
  keyOf: (item: T) => string,
  problem: (key: string, one: T, other: T) => Problem | undefined,
): Problem[] {
  const seen = new Map<string, T>();
  return items.flatMap((item) => {
    const [key, first] = [keyOf(item), seen.get(keyOf(item))];
    if (first === undefined) seen.set(key, item);
    return (first === undefined ? undefined : problem(key, first, item)) ?? [];
  });
}

export async function prepareModules(
  settings: ModuleSettings,
  surroundings: Omit<Surroundings, "bundle">,
  bundle?: Bundle,
): Promise<PreparedModules> {
  const { registry } = surroundings;
  const { modules: read, own, foreign } = await readModules(settings, { ...surroundings, bundle: bundle?.folder });
  const images = [...own, ...foreign.flatMap((name) => bundle?.image(name) ?? [])];
  const all = read.flatMap(({ objects }) => objects);
  const modules = read.map(({ name, dependsOn, namespace, objects }) => ({
    ...{ name, dependsOn, namespace },
    objects: objects.map((object) => withImages(inNamespace(object, namespace, all), images, registry)),
  }));
  const targetOf = ({ name }: Image): string => (registry ? nameIn(registry, name) : name);
  refuseIfAny([
    ...(bundle ? foreign.filter((name) => !bundle.image(name)).map((name) => bundle.lacking(`the image ${name}`)) : []),
    ...clashes(images, targetOf, (where, one, other) =>
      one.descriptor.digest === other.descriptor.digest
        ? undefined
        : { where, what: `${one.path} and ${other.path} hold different images for it`, fix: "Give one another tag" },
    ),
    ...clashes(
      modules.flatMap(({ name, objects }) =>
        objects.filter(({ kind }) => kind !== "Namespace").map((object) => ({ name, object })),
      ),
      ({ object }) => identityOf(object),
      (where, one, other) => ({
        where,
        what: `it is in the module ${one.name}, and again in ${other.name}`,
        fix: "Keep one",
      }),
    ),
  ]);
  return { settings, modules, images: [...new Map(images.map((image) => [targetOf(image), image])).values()] };
}

/** What a run would do to the registry and the modules, from their objects and those in the state. Nothing is declared here. */
import { runtime } from "@pulumi/pulumi";
import type { Applications } from "../../core/config";
import type { Action, RunPlan } from "../../core/plan/actions";
import { ownResources, type StoredResource } from "../state";
import { isWorkload } from "./cluster/kinds";
import { identityOf, placeOf, type KubeObject } from "./cluster/object";
import { groundworkOf } from "./modules";
import type { PreparedModules } from "./modules/prepare";

const OWN_FIELDS = /^(otherPlace|secretFields|slipway\/stack|pulumi\.com\/.*|__.*)$/;

const unitOf = (object: KubeObject): string => `${object.kind} ${placeOf(object)}`;
const objectOf = ({ inputs }: StoredResource): KubeObject => inputs as KubeObject;
const isTree = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** The paths of the fields that differ. Values are never given, and an encrypted one counts as unchanged. */
function changedFields(stored: unknown, wanted: unknown, path: readonly string[] = []): string[] {
  if (isTree(stored) && runtime.specialSigKey in stored) return wanted === undefined ? [path.join(".")] : [];
  if (!isTree(stored) && !isTree(wanted)) return (stored ?? null) === (wanted ?? null) ? [] : [path.join(".")];
  const [old, now] = [isTree(stored) ? stored : {}, isTree(wanted) ? wanted : {}];
  return Object.keys({ ...old, ...now })
    .filter((key) => !OWN_FIELDS.test(key))
    .flatMap((key) => changedFields(old[key], now[key], [...path, key]));
}

function changeOf(object: KubeObject, origin: string, stored?: StoredResource): Action[] {
  const unit = unitOf(object);
  if (stored === undefined) return [{ action: "create", unit, reason: origin }];
  const fields = changedFields(stored.inputs, object).filter(
    (each) => !object.otherPlace || each !== "metadata.namespace",
  );
  if (fields.length === 0) return [];
  const replacesPods = isWorkload(object) && fields.some((each) => each.startsWith("spec.template."));
  const changed = `${fields[0]}${fields.length > 1 ? ` and ${fields.length - 1} more` : ""}`;
  return [{ action: "apply", unit, reason: `${origin}: ${changed}${replacesPods ? ", which replaces its pods" : ""}` }];
}

export async function applicationActions(
  name: string,
  { registry, prepared }: Pick<Applications, "registry"> & { readonly prepared?: PreparedModules },
): Promise<Pick<RunPlan, "stages" | "notes">> {
  const objects = (await ownResources(name)).filter(({ type }) => type.startsWith("kubernetes:"));
  const under = (component: string): StoredResource[] =>
    objects.filter(({ urn }) => urn.includes(`slipway:index:${component}$`));
  const [ofRegistry, left] = [under("ImageRegistry"), new Set(under("Modules"))];
  const byIdentity = new Map([...left].map((each) => [identityOf(objectOf(each)), each]));

  const login = registry && { address: "", user: registry.user, password: registry.password };
  const { namespaces = [], logins = [] } = prepared ? groundworkOf(prepared, login) : {};
  const groups: [origin: string, objects: readonly KubeObject[]][] = [
    ["for the modules", [...namespaces, ...logins]],
    ...(prepared?.modules ?? []).map((module): [string, KubeObject[]] => [
      `module ${module.name}`,
      module.objects.filter(({ kind }) => kind !== "Namespace"),
    ]),
  ];
  const changes = groups.map(([origin, wanted]) =>
    wanted.flatMap((object) => {
      const formerly = identityOf(object).replace(/ .*/, () => ` ${object.otherPlace}`);
      const stored = byIdentity.get(identityOf(object)) ?? byIdentity.get(formerly);
      if (stored) left.delete(stored);
      return changeOf(object, origin, stored);
    }),
  );

  const isInternal = registry?.type === "internal";
  const runsRegistry = ofRegistry.some((each) => objectOf(each).kind === "Service");
  const gone = [...left, ...(!isInternal && runsRegistry ? ofRegistry : [])];
  const [kept, deleted] = [gone.filter((each) => each.retainOnDelete), gone.filter((each) => !each.retainOnDelete)];
  return {
    stages: [
      isInternal && !runsRegistry
        ? [{ action: "create", unit: "registry", reason: `in the namespace ${registry.namespace}` }]
        : [],
      ...changes,
      deleted.map((each) => ({ action: "delete", unit: unitOf(objectOf(each)), reason: "the stack no longer has it" })),
    ],
    notes:
      kept.length > 0
        ? [`Pulumi's deletes leave these in the cluster: ${kept.map((each) => unitOf(objectOf(each))).join(", ")}.`]
        : [],
  };
}

export type FieldPath = readonly string[];

/** A Kubernetes object, with the few fields that any kind is read by. */
export interface KubeObject<Spec = Readonly<Record<string, unknown>>> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly ownerReferences?: readonly { readonly kind: string }[];
    readonly deletionTimestamp?: string;
  };
  readonly spec?: Spec;
  readonly data?: Readonly<Record<string, string>>;
  readonly status?: {
    readonly conditions?: readonly { readonly type: string; readonly status: string; readonly message?: string }[];
    readonly [field: string]: unknown;
  };
  /** What `placeOf` would give if the kind had the other scope. It is Slipway's own, and never reaches the cluster. */
  readonly otherPlace?: string;
  /** The fields that were made from secrets. It is Slipway's own too. */
  readonly secretFields?: readonly FieldPath[];
  readonly [field: string]: unknown;
}

export const groupOf = ({ apiVersion }: KubeObject<unknown>): string => /^(.*)\//.exec(apiVersion)?.[1] ?? "core";

export const placeOf = ({ metadata: { namespace, name } }: KubeObject<unknown>): string =>
  namespace ? `${namespace}/${name}` : name;

/** The same under every version of its API. */
export const identityOf = (object: KubeObject<unknown>): string =>
  `${object.kind}.${groupOf(object)} ${placeOf(object)}`;

export function holds({ status }: KubeObject<unknown>, condition: string): boolean {
  return status?.conditions?.some(({ type, status }) => type === condition && status === "True") ?? false;
}

export const isReady = (object: KubeObject<unknown>): boolean => holds(object, "Ready");

export function annotated<T extends KubeObject<unknown>>(object: T, annotations: Readonly<Record<string, string>>): T {
  return {
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
  };
}

/** A cluster's args: the keys of a stack file, any of which may be another resource's output. */
import type * as pulumi from "@pulumi/pulumi";
import type { Taint } from "../core/config";
import { stackSchema } from "../core/config/schema";

// The compiler spells out an inferred type, so the declarations do without zod's, which Pulumi's usual options cannot compile.
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type
export const defaultKeys = () => stackSchema(".").parse({});
type StackKeys = ReturnType<typeof defaultKeys>;

/** An add-on may be written as true or false, and a grant or a package as its name. */
type Shorthand<T> = T extends { enabled: boolean }
  ? boolean
  : keyof T extends "role" | "namespaces" | "apt" | "dnf"
    ? string
    : never;

/** Every key may be left out, as in a stack file. */
type Given<T> = T extends Taint
  ? Taint | string
  : T extends readonly (infer Item)[]
    ? readonly pulumi.Input<Given<Item>>[]
    : T extends object
      ? | {
            readonly [Key in keyof T]?: unknown extends T[Key]
              ? unknown
              : pulumi.Input<Given<Exclude<T[Key], undefined>>>;
          }
        | Shorthand<T>
      : T;

type SharedKeys = "hosts" | "ssh" | "network" | "machines" | "downloads" | "protect" | "allowRemoval";
type KubernetesKeys =
  | "kubernetes"
  | "host"
  | "addons"
  | "access"
  | "takeOver"
  | "etcd"
  | "containerd"
  | "pki"
  | "upgrade"
  | "registry"
  | "modules";

export type KubernetesClusterArgs = Given<Pick<StackKeys, SharedKeys | KubernetesKeys>>;
export type OpenShiftClusterArgs = Given<Pick<StackKeys, SharedKeys | "openshift" | "infra">>;

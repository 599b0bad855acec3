/** `slipway:access`: the roles of people and of their groups. */
import { createHash } from "node:crypto";
import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import type { Cluster, Grant } from "../cluster";
import type { Manifest } from "../manifest";
import { keyProblem, type Problem } from "../problems";
import { binding, type Subject } from "../rbac";
import { named, section } from "../sections";
import * as is from "../values";
import type { Addon } from "./addon";

const NAMESPACE = "slipway-users";
const BUILT_IN_ROLES = ["view", "edit", "admin", "cluster-admin"];

/** A binding to a role that does not exist is accepted, and grants nothing. */
const role = is.scalar("Use the name of a ClusterRole, as in view, edit, admin or cluster-admin", (text) => {
  const nearest = closest(text.toLowerCase(), BUILT_IN_ROLES);
  if (nearest === text.toLowerCase()) return nearest;
  if (distance(text.toLowerCase(), nearest) <= 2 && text.length > 3)
    throw new is.Mistake(`Write ${nearest}, if you meant that`);
  return /^[\w.:-]{1,200}$/.test(text) ? text : undefined;
});

const grant = z.preprocess(
  (input) => (typeof input === "object" ? input : { role: input }),
  section({ role: role.default(""), namespaces: is.list(is.dnsLabel).optional() }),
);

const grants = named(
  "Use a name with no control characters that does not begin with system:",
  (key) => (/^system:|\p{Cc}|^$/u.test(key) ? undefined : key),
  is.list(grant),
).default({});

export const accessSchema = section({ users: grants, groups: grants }).prefault({});

/** A certificate cannot be taken back, but a token ends with its service account. Each user therefore has one. */
export function accountOf(user: string): { readonly name: string; readonly namespace: string } {
  const readable = user
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 40)
    .replace(/^-|-$/g, "");
  const name =
    readable === user ? user : `${readable || "user"}.${createHash("sha256").update(user).digest("hex").slice(0, 8)}`;
  return { name, namespace: NAMESPACE };
}

function granted({ access: { users, groups } }: Cluster): (Grant & { readonly subjects: Subject[] })[] {
  const ofUser = (name: string): Subject[] => [
    { kind: "User", name },
    { kind: "ServiceAccount", ...accountOf(name) },
  ];
  return [
    ...Object.entries(users).flatMap(([name, own]) => own.map((each) => ({ ...each, subjects: ofUser(name) }))),
    ...Object.entries(groups).flatMap(([name, own]) =>
      own.map((each) => ({ ...each, subjects: [{ kind: "Group" as const, name }] })),
    ),
  ];
}

function bindings(cluster: Cluster): Manifest[] {
  const all = granted(cluster).flatMap(({ role, namespaces = [undefined], subjects }) =>
    namespaces.map((namespace) => ({ role, namespace, subjects })),
  );
  const places = new Map(all.map((each) => [`${each.role} ${each.namespace}`, each]));
  return [...places.values()].map(({ role, namespace }) => {
    const subjects = all
      .filter((each) => each.role === role && each.namespace === namespace)
      .flatMap((each) => each.subjects);
    const made = binding(`slipway:access:${role}`, role, ...subjects);
    return namespace === undefined ? made : { ...made, kind: "RoleBinding", metadata: { ...made.metadata, namespace } };
  });
}

function objects(cluster: Cluster): Manifest[] {
  const accounts = Object.keys(cluster.access.users).map((user) => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { ...accountOf(user), annotations: { "slipway/user": user } },
    automountServiceAccountToken: false,
  }));
  // A restore of etcd brings back the accounts of people who have left. This then differs, so the next run deletes them again.
  const annotations = {
    "slipway/access": createHash("sha256").update(JSON.stringify(cluster.access)).digest("hex").slice(0, 12),
  };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE, annotations } },
    ...accounts,
    ...bindings(cluster),
  ];
}

function* problems(cluster: Cluster, isBroken: (key: string) => boolean): Iterable<Problem> {
  for (const kind of ["users", "groups"] as const) {
    for (const [name, own] of Object.entries(cluster.access[kind])) {
      const key = `access.${kind}.${name}`;
      if (isBroken(key)) continue;
      if (own.some((each) => each.role === "")) yield keyProblem(key, "it has no role", "Give one, as in view");
      if (own.some((each) => each.namespaces?.length === 0))
        yield keyProblem(
          key,
          "its list of namespaces is empty",
          "Name some, or leave the key out for the whole cluster",
        );
    }
  }
}

export function accessWarnings({ access, kubernetes }: Cluster): Problem[] {
  const prefix = kubernetes.apiServer.oidc?.groupsPrefix ?? "";
  return Object.keys(access.groups)
    .filter((name) => !name.startsWith(prefix))
    .map((name) =>
      keyProblem(`access.groups.${name}`, `the issuer's groups all begin with ${prefix}`, `Write ${prefix}${name}`),
    );
}

export const access: Addon = {
  name: "access",
  title: "the roles of users and groups",
  key: "access",
  isOn: ({ access: { users, groups } }) => Object.keys({ ...users, ...groups }).length > 0,
  version: { default: "" },
  objects,
  namespaces: (cluster) => [...new Set(granted(cluster).flatMap(({ namespaces = [] }) => namespaces))],
  problems,
};

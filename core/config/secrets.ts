import type { Path } from "./problems";

/** Stands for a `secure:` value where there is no passphrase to open it, and for any secret in output. */
export const SECRET = "[secret]";

const SECRET_NAMES = new Set([
  "password",
  "sudoPassword",
  "passphrase",
  "privateKey",
  "key",
  "proxy",
  "apiToken",
  "pullSecret",
  "htpasswd",
  "clientSecret",
  "kubeconfig",
  "secretAccessKey",
  "serviceAccountKey",
  "encryptionConfig",
]);
const USERS_OWN_KEYS = new Set([
  "labels",
  "taints",
  "extraArgs",
  "config",
  "kubeletConfig",
  "checksums",
  "serviceDependencies",
  "sysctls",
  "options",
  "policy",
  "plugins",
  "requiredClaims",
  "zones",
  "runtimes",
]);

export function isSecret(path: Path): boolean {
  const names = path.map(String);
  if (names[0] === "modules" && names[1] === "secretValues") return true;
  if (names[0] === "access") return false;
  // Any file may hold one.
  if (["host", "hosts"].includes(names[0] ?? "") && names.includes("files") && names.at(-1) === "text") return true;
  return names.some((name) => SECRET_NAMES.has(name)) && !names.slice(1).some((name) => USERS_OWN_KEYS.has(name));
}

/** Whether a value stays out of plain state, which is what `secure:` asks for. */
export function staysEncrypted(path: Path): boolean {
  const names = path.map(String);
  return (
    isSecret(path) ||
    (names.includes("ssh") && names.at(-1) === "user") ||
    names.at(-1) === "accessKeyId" ||
    (names[0] === "containerd" && names.at(-1) === "username") ||
    (names[0] !== "hosts" && names[0] !== "kubernetes" && ["ca", "cert"].includes(names.at(-1) ?? ""))
  );
}

export function masked(value: unknown, path: Path = []): unknown {
  // The stack file has only the paths of these, but the cluster has their text, which may be that of a Secret.
  if (path.length === 3 && path[0] === "openshift" && path[1] === "manifests") return SECRET;
  if (path.at(-1) === "staticPodURLHeader") return SECRET;
  if (Array.isArray(value)) return value.map((item, index) => masked(item, [...path, index]));
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, masked(item, [...path, name])]));
  }
  return value !== undefined && isSecret(path) ? SECRET : value;
}

/** The texts that `masked` hides. */
export function secretsIn(value: unknown, path: Path = []): string[] {
  if (typeof value !== "object" || value === null) return typeof value === "string" && isSecret(path) ? [value] : [];
  return Object.entries(value).flatMap(([name, item]) => secretsIn(item, [...path, name]));
}

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

export function textUnder(folder, exceptEnding = undefined) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && !(exceptEnding && entry.name.endsWith(exceptEnding)),
  );
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
}

/** Reads from a control plane the secrets that have no telltale heading. */
export const HOST_SECRETS = `sed -nE 's/^ *(token|secret|client-key-data): "?([^"]+)"?$/\\2/p' /etc/kubernetes/*.conf /etc/kubernetes/pki/encryption.yaml
  for key in /etc/kubernetes/pki/*.key; do sed -n 2p "$key"; done`;

export function expectNoSecrets(text, secrets) {
  // The second is how a PEM key of ours starts in base64, as in a kubeconfig.
  const telltales = ["PRIVATE KEY", "LS0tLS1CRUdJTiBFQyBQUklWQVRF"];
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  expect([...telltales, ...forms].filter((secret) => text.includes(secret))).toEqual([]);
}

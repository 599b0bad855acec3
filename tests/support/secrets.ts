import { createCipheriv, pbkdf2Sync, randomBytes } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { overlay } from "../../core/config/overlay";
import { plainSecretsIn } from "../../core/config/plain-secrets";

const keys = new Map();

/** Encrypts as Pulumi's passphrase provider does, so that a test's edit needs no Pulumi and takes no time. */
export function secureValue(text, encryptionSalt, passphrase) {
  const salt = Buffer.from(encryptionSalt.split(":")[1], "base64");
  if (!keys.has(encryptionSalt)) keys.set(encryptionSalt, pbkdf2Sync(passphrase, salt, 1_000_000, 32, "sha256"));
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", keys.get(encryptionSalt), nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  return { secure: `v1:${nonce.toString("base64")}:${sealed.toString("base64")}` };
}

/** Gives a stack's config with each of its plain secrets as a secure value. */
export function secured(config, encryptionSalt, passphrase) {
  const layers = plainSecretsIn(config)
    .filter(({ text }) => !text.startsWith('{"secure":'))
    .map(({ path, text }) =>
      path.reduceRight((value, name) => ({ [name]: value }), secureValue(text, encryptionSalt, passphrase)),
    );
  return layers.reduce(overlay, config);
}

export function textUnder(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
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

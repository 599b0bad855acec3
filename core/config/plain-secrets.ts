/** Finds the credentials that a stack file holds as they are, which Pulumi would copy into its history of updates. */
import { basename } from "node:path";
import { isMapping } from "./overlay";
import { structured } from "./parse";
import { keyName, type Problem } from "./problems";
import { SECRET } from "./secrets";
import { ownKey } from "./stack-file";

const ALWAYS = /[^]/;
const LOGIN_KEYS = ["password", "sudoPassword", "passphrase", "privateKey"];

/** Each key that can hold a credential, with what tells one from a path or a plain address. `*` is any name, and `**` all text below. */
const CREDENTIALS: readonly (readonly [key: string, telltale: RegExp])[] = [
  ...["ssh", "ssh.jump", "hosts.*.ssh", "hosts.*.ssh.jump"].flatMap((login) =>
    LOGIN_KEYS.map((name) => [`${login}.${name}`, ALWAYS] as const),
  ),
  ["containerd.registries.*.password", ALWAYS],
  ["registry.password", ALWAYS],
  ["modules.secretValues.**", ALWAYS],
  ["machines.apiToken", ALWAYS],
  ["downloads.proxy", /@/],
  ["etcd.external.key", /-----BEGIN/],
  ["etcd.backup.s3.secretAccessKey", ALWAYS],
  ["pki.serviceAccountKey", /-----BEGIN/],
  ["kubernetes.apiServer.encryptionConfig", /secret/],
  ["pki.*.key", /-----BEGIN/],
  ["openshift.pullSecret", /^\s*\{/],
  ["openshift.identity.htpasswd", /:/],
  ["openshift.identity.oidc.clientSecret", ALWAYS],
  ["openshift.ingress.key", /-----BEGIN/],
  // The variables of an exec plugin may hold a key too.
  ["externalCluster.kubeconfig", /\b(token|password|client-key-data|client-secret|env)["']?\s*:\s*(?!null)\S/],
];

export interface PlainSecret {
  /** From the key under `config:`, as that is written. */
  readonly path: readonly string[];
  readonly key: string;
  readonly text: string;
}

function valuesAt(value: unknown, [step, ...rest]: readonly string[], path: string[]): [string[], unknown][] {
  if (step === undefined) return [[path, value]];
  if (step === "**") {
    if (typeof value !== "object" || value === null || "secure" in value)
      return typeof value === "boolean" ? [] : [[path, value]];
    return Object.entries(value).flatMap(([name, item]) => valuesAt(item, [step], [...path, name]));
  }
  const entries = isMapping(value) ? Object.entries(value) : [];
  return entries.flatMap(([name, item]) =>
    step === "*" || step === name ? valuesAt(item, rest, [...path, name]) : [],
  );
}

/** @param config As `readStackFile` gives it, with `SECRET` for each `secure:` value. */
export function plainSecretsIn(config: Readonly<Record<string, unknown>>): PlainSecret[] {
  return Object.entries(config).flatMap(([written, given]) => {
    const [own, section] = [ownKey(written), structured(given)];
    return CREDENTIALS.flatMap(([key, telltale]) => {
      const [first = "", ...steps] = key.split(".");
      return (first === own ? valuesAt(section, steps, []) : []).flatMap(([below, value]) => {
        const text = isMapping(value) ? JSON.stringify(value) : String(value ?? "");
        const isPlain = text !== SECRET && telltale.test(text);
        return isPlain ? { path: [written, ...below], key: keyName([first, ...below]), text } : [];
      });
    });
  });
}

export function plainSecretProblems(file: string, config: Readonly<Record<string, unknown>>): Problem[] {
  const keys = plainSecretsIn(config)
    .map(({ key }) => key)
    .sort();
  if (keys.length === 0) return [];
  const stack = /^Pulumi\.(.+)\.yaml$/.exec(basename(file))?.[1] ?? "NAME";
  return [
    {
      where: keys.join(", "),
      what:
        `${keys.length === 1 ? "it is a secret" : "they are secrets"} in plain text, which preview refuses ` +
        "because Pulumi copies the stack file into its history of updates",
      fix:
        `Run slipway encrypt --stack ${stack}. ` +
        "A secret that was plain during an earlier pulumi up is in that history already, so change it",
    },
  ];
}

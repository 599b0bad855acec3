/** Edits of a live cluster's stack file that must be refused or rolled back, and are then reverted. */
import { readFileSync, writeFileSync } from "node:fs";
import { refused } from "./project";

export const ofApiServer = (extraArgs) => ({ "slipway:kubernetes": { apiServer: { extraArgs } } });

/** Each is a valid value for its flag, and stops the API server when it starts. Every host has the file that some name. */
export const CRASHING_FLAGS = [
  { "audit-policy-file": "/etc/passwd" },
  { "admission-control-config-file": "/etc/passwd" },
  { "service-account-jwks-uri": "http://keys.example.com" },
  { "oidc-ca-file": "/etc/passwd", "oidc-issuer-url": "https://login.example.com", "oidc-client-id": "cluster" },
  { "bind-address": "10.6.0.99" },
];

/** HTTP/2 needs another cipher, which the API server notices only after it has opened etcd. */
export const LATE_CRASHING_FLAG = { "tls-cipher-suites": "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384" };

export const rolledBack = (programs) =>
  new RegExp(`the change of ${programs}[\\w -]* was rolled back, and the old settings serve again`);

/** Does the work with the edit in the stack file. */
export async function withEdit(bench, edit, work) {
  const file = bench.path(bench.stackFile);
  const before = readFileSync(file);
  bench.configure(edit);
  try {
    return await work();
  } finally {
    writeFileSync(file, before);
  }
}

export const failedUp = (bench, edit) => withEdit(bench, edit, () => refused(bench.up()));

export const refusedPreview = (bench, edit) => withEdit(bench, edit, () => refused(bench.pulumi("preview")));

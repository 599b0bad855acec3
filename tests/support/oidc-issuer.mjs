/** oidc-issuer.mjs URL: serves a real OpenID provider, with tls.crt and tls.key of the current folder. Any login is let in. */
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import Provider from "oidc-provider";

const url = new URL(process.argv[2]);
const client = (id) => ({ client_id: id, client_secret: "secret", redirect_uris: ["https://client.invalid/"] });
const provider = new Provider(url.origin, {
  clients: ["cluster", "other"].map(client),
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  claims: { openid: ["sub", "groups"] },
  conformIdTokenClaims: false,
  pkce: { required: () => false },
  // A login is written as NAME+GROUP.
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, groups: sub.split("+").slice(1) }) }),
});
createServer({ cert: readFileSync("tls.crt"), key: readFileSync("tls.key") }, provider.callback()).listen(
  url.port,
  () => console.log("listening"),
);

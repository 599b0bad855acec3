import type { KeyPair } from "../config";
import { toYaml } from "./objects";

const base64 = (text: string): string => Buffer.from(text).toString("base64");

export function kubeconfig(server: string, ca: string, login: KeyPair | { token: string }, name = "slipway"): string {
  const user =
    "token" in login ? login : { "client-certificate-data": base64(login.cert), "client-key-data": base64(login.key) };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": base64(ca) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });
}

import { existsSync, mkdirSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { isMap, isSeq, parse, parseDocument, type YAMLMap } from "yaml";
import { refuse, withRole } from "../core/config";
import { readText } from "../core/config/files";
import { hostRoute } from "../core/inspect";
import { tunnelPort } from "./access";
import { requireCluster, withSite, withStack, type SiteStack, type Stack, type StackOptions } from "./stack";
import { userLogin } from "./user-login";

type Entries = Record<"clusters" | "users" | "contexts", { name: string }[]> & { "current-context": string };

/** Replaces the entries of the same name, and keeps all else, comments included. */
export function mergeKubeconfig(file: string, own: string): void {
  const path = existsSync(file) ? realpathSync(file) : file;
  const document = parseDocument((existsSync(path) && readText(path).trim()) || own, { version: "1.1" });
  if (document.errors.length > 0 || !isMap(document.contents)) {
    refuse(file, "it is not a kubeconfig, and was left as it is", "Correct it, or set KUBECONFIG to another file");
  }
  const entries = parse(own) as Entries;
  for (const key of ["clusters", "users", "contexts"] as const) {
    const list = document.get(key);
    const others = (isSeq<YAMLMap>(list) ? list.items : []).filter(
      (item) => item.get("name") !== entries[key][0]?.name,
    );
    document.set(key, document.createNode([...others, ...entries[key]]));
  }
  document.set("current-context", entries["current-context"]);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.slipway`, document.toString({ lineWidth: 0 }), { mode: 0o600 });
  renameSync(`${path}.slipway`, path);
}

/** Behind a jump host the API is out of reach, so the kubeconfig points at `slipway tunnel`. */
async function reachable(stack: SiteStack): Promise<string> {
  const { record, kubeconfig } = requireCluster(stack);
  const [host] = withRole(stack.cluster, "control-plane");
  if (!host || "openshift" in stack.cluster || !(await hostRoute(stack.cluster, host, record)).proxy) return kubeconfig;
  console.error("This cluster is behind a jump host. Keep slipway tunnel running while you use this kubeconfig.");
  return kubeconfig.replace(/server: .*/, `server: https://127.0.0.1:${tunnelPort(record)}`);
}

export async function kubeconfig(
  options: StackOptions & { merge?: boolean; user?: string; ttl?: string },
): Promise<void> {
  const { user, ttl } = options;
  if (ttl !== undefined && user === undefined)
    refuse("--ttl", "it is given without --user", "Name a user of slipway:access");
  await (user === undefined ? withSite : withStack)(options, async (stack: SiteStack) => {
    const administrator = await reachable(stack);
    const text = user === undefined ? administrator : await userLogin(stack as Stack, administrator, user.trim(), ttl);
    if (!options.merge) return void process.stdout.write(text);
    const file = process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? join(homedir(), ".kube", "config");
    mergeKubeconfig(file, text);
    console.log(`${file} now has this cluster, as its current context.`);
  });
}

import { parse } from "yaml";
import { refuse } from "../core/config";
import { accountOf } from "../core/config/addons/access";
import { kubeconfig } from "../core/steps/kubeconfig";
import { onControlPlane, type Stack } from "./stack";
import { apiIsReady } from "./verify";

const TOKEN = `PATH=/usr/local/bin:$PATH
env -u HTTPS_PROXY -u https_proxy kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null \\
  create token "$1" --namespace "$2" --duration "$3" | sed 's/^/@slipway /'`;

const SECONDS: Readonly<Record<string, number>> = { m: 60, h: 3600, d: 86400 };

function secondsOf(ttl: string): number {
  const text = ttl.trim().toLowerCase();
  const parts = /^(\d+[mhd])+$/.test(text) ? [...text.matchAll(/(\d+)(.)/g)] : [];
  const seconds = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS[unit] ?? 0), 0);
  return seconds >= 600 && seconds <= 365 * 86400
    ? seconds
    : refuse("--ttl", `"${ttl}" is not valid`, "Use from 10m to 365d, as in 8h");
}

interface Administrator {
  readonly clusters: [
    {
      readonly name: string;
      readonly cluster: { readonly server: string; readonly "certificate-authority-data": string };
    },
  ];
}

/** @param administrator Its server and its CA are kept. */
export async function userLogin(stack: Stack, administrator: string, user: string, ttl = "8h"): Promise<string> {
  const [seconds, names] = [secondsOf(ttl), Object.keys(stack.cluster.access.users)];
  if (!names.includes(user))
    refuse(
      "--user",
      `${user} is not under slipway:access.users`,
      names.length > 0 ? `Use one of ${names.join(", ")}` : "List the name there, and run slipway up",
    );
  const { name, namespace } = accountOf(user);
  const { stdout, stderr } = await onControlPlane(stack, apiIsReady, (session, route) =>
    session.runScript(route, TOKEN, [name, namespace, `${seconds}s`]),
  );
  const token =
    /^@slipway (\S+)/m.exec(stdout)?.[1] ??
    refuse(user, `the cluster gives no token (${stderr.trim()})`, "Run slipway up first");
  const { exp } = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) as { exp: number };
  console.error(
    `This login of ${user} ends at ${new Date(exp * 1000).toISOString()}, or when that name leaves slipway:access.`,
  );
  const [{ name: context, cluster }] = (parse(administrator) as Administrator).clusters;
  return kubeconfig(
    cluster.server,
    Buffer.from(cluster["certificate-authority-data"], "base64").toString(),
    { token },
    `${context}-${name}`,
  );
}

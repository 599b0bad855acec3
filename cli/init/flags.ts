/** Another tool's flags, as the keys that Slipway has for some of them. */
import type { Flags, Settings } from "../../core/config";
import { joined } from "../../core/config/extra-args";

/** Reads `--name=value`, `--name value` and `--name`, from a list or from one line. */
export function flagsIn(given: readonly unknown[]): Record<string, string | string[]> {
  const words = given.flatMap((item) => String(item).match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? []);
  return flagsOfWords(words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")));
}

export function flagsOfWords(words: readonly string[]): Record<string, string | string[]> {
  const flags = new Map<string, string[]>();
  for (const [index, word] of words.entries()) {
    const [, name, value] = /^--?([a-z][\w-]*)(?:=([^]*))?$/i.exec(word) ?? [];
    const next = words[index + 1];
    if (name !== undefined)
      flags.set(name, [
        ...(flags.get(name) ?? []),
        value ?? (next === undefined || next.startsWith("-") ? "true" : next),
      ]);
  }
  return Object.fromEntries([...flags].map(([name, values]) => [name, values.length > 1 ? values : (values[0] ?? "")]));
}

/** Reads `A=1,B=2`, or a list of those. */
export const pairsIn = (given: unknown): Record<string, string> =>
  Object.fromEntries(
    [given ?? []]
      .flat()
      .join(",")
      .split(",")
      .filter((pair) => pair.trim())
      .map((pair) => [pair.replace(/=.*/s, "").trim(), pair.replace(/^[^=]*=?/, "").trim()]),
  );

/** The flags' defaults for the prefixes are not those of Slipway's keys, and a role that is bound to a name depends on them. */
export function oidcOf(flags: Readonly<Record<string, string | undefined>>): Settings | undefined {
  const { "oidc-issuer-url": issuer, "oidc-username-claim": usernameClaim } = flags;
  if (issuer === undefined) return undefined;
  return {
    ...{ issuer, clientId: flags["oidc-client-id"], usernameClaim, groupsClaim: flags["oidc-groups-claim"] },
    usernamePrefix: flags["oidc-username-prefix"] || (usernameClaim === "email" ? "-" : `${issuer}#`),
    groupsPrefix: flags["oidc-groups-prefix"] || "-",
    requiredClaims: pairsIn(flags["oidc-required-claim"]),
  };
}

const KEYED =
  /^(service-node-port-range|event-ttl|enable-admission-plugins|audit-log-(path|maxage|maxbackup|maxsize))$/;

/** Gives a part of `slipway:kubernetes`. */
export function fromApiServerFlags(given: Flags): Settings {
  const flags = joined(given);
  // These two name things that only the flags have, so the other OIDC flags then stay too.
  const oidc = "oidc-ca-file" in flags || "oidc-signing-algs" in flags ? undefined : oidcOf(flags);
  const others = Object.entries(given).filter(([name]) => !KEYED.test(name) && !(oidc && name.startsWith("oidc-")));
  return {
    nodePortRange: flags["service-node-port-range"],
    apiServer: {
      eventTtl: flags["event-ttl"],
      admissionPlugins: flags["enable-admission-plugins"]?.split(",").filter((name) => name !== "NodeRestriction"),
      audit: {
        path: flags["audit-log-path"],
        maxAge: flags["audit-log-maxage"],
        maxBackup: flags["audit-log-maxbackup"],
        maxSize: flags["audit-log-maxsize"],
      },
      oidc,
      extraArgs: Object.fromEntries(others),
    },
  };
}

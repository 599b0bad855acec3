import { posix } from "node:path";
import { satisfies, valid } from "semver";
import { z } from "zod";
import { canBeHost, isAddress, isInRange, isSubnet, networkAddress, prefixLength, rangeOf } from "./addresses";
import { ALL_ROLES, type Role, type Taint } from "./cluster";

export type Value<T> = z.ZodType<T>;

/** Thrown by a reader that knows a better fix than its value's general one. */
export class Mistake extends Error {}

/**
 * A single value, read from its text: `pulumi config set --path` makes numbers and booleans of whatever looks like one.
 * `read` gives nothing for a value that it refuses.
 */
export function exact<T>(fix: string, read: (text: string) => T | undefined, examples?: readonly string[]): Value<T> {
  return z
    .unknown()
    .meta({ description: `${fix}.`, examples })
    .transform((input, context) => {
      try {
        const scalar = typeof input === "string" || typeof input === "number" || typeof input === "boolean";
        const value = scalar ? read(String(input)) : undefined;
        if (value !== undefined) return value;
        context.addIssue(fix);
      } catch (error) {
        if (!(error instanceof Mistake)) throw error;
        context.addIssue(error.message);
      }
      return z.NEVER;
    });
}

/** A single line, without the spaces around it. */
export function scalar<T>(fix: string, read: (text: string) => T | undefined, examples?: readonly string[]): Value<T> {
  return exact(fix, (text) => (/\p{Cc}/u.test(text.trim()) ? undefined : read(text.trim())), examples);
}

export function matching(pattern: RegExp, fix: string): Value<string> {
  return scalar(fix, (text) => (pattern.test(text) ? text : undefined));
}

export function oneOf<const T extends string>(choices: readonly T[], aliases: Record<string, T> = {}): Value<T> {
  const known = new Map([
    ...choices.map((choice) => [choice.toLowerCase(), choice] as const),
    ...Object.entries(aliases),
  ]);
  return scalar(`Use one of: ${choices.join(", ")}`, (text) => known.get(text.toLowerCase()), choices);
}

export function whole(least: number, most: number): Value<number> {
  return scalar(`Use a whole number from ${least} to ${most}`, (text) =>
    /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
  );
}

/** A list, which may be written as its only item. */
export function list<T>(item: Value<T>): Value<T[]> {
  return z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(item));
}

export function version(example: string, range: string, supported: string): Value<string> {
  return scalar(`Write all three numbers in quotes, as in "${example}"`, (text) => {
    const full = valid(text.replace(/^v/i, ""));
    if (full === null) return undefined;
    if (!satisfies(full, range, { includePrerelease: true })) throw new Mistake(`Slipway supports ${supported}`);
    return full;
  });
}

const DNS_NAME = /^(?=.{1,253}$)[a-z\d]([a-z\d-]{0,61}[a-z\d])?(\.[a-z\d]([a-z\d-]{0,61}[a-z\d])?)*$/;
const LABEL_NAME = /^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;

export function asDnsName(text: string): string | undefined {
  const name = text.toLowerCase().replace(/\.$/, "");
  return DNS_NAME.test(name) && !/^[\d.]+$/.test(name) ? name : undefined;
}

export function asAddressOrName(text: string): string | undefined {
  return isAddress(text) ? text : asDnsName(text);
}

export function isLabelKey(text: string): boolean {
  const [name = "", prefix, extra] = text.split("/").reverse();
  return extra === undefined && LABEL_NAME.test(name) && (prefix === undefined || DNS_NAME.test(prefix));
}

function isLabelValue(text: string): boolean {
  return text === "" || LABEL_NAME.test(text);
}

export const line = scalar("Write one line of text", (text) => text);
export const password = exact("Write one line of text, in quotes", (text) =>
  /[\0\r\n]/.test(text) ? undefined : text,
);
export const port = whole(1, 65535);
export const dnsName = scalar("Use letters, digits, hyphens and dots, as in api.example.com", asDnsName);
export const addressOrName = scalar("Use an IPv4 address or a DNS name, with no port or scheme", asAddressOrName);
export const sshName = matching(/^\w[\w.-]*$/, "Use an IPv4 address, a DNS name or a Host from ~/.ssh/config");
export const duration = matching(/^(\d+(\.\d+)?(h|m|s))+$/, "Use hours, minutes or seconds, as in 1h or 1h30m");
export const yesOrNo = oneOf(["true", "false"], { yes: "true", on: "true", no: "false", off: "false" }).transform(
  (word) => word === "true",
);

export const calendar = scalar('Use hourly, daily, weekly or a systemd calendar time, as in "*-*-* 03:00"', (text) => {
  if (/^(minutely|hourly|daily|weekly|monthly)$/i.test(text)) return text.toLowerCase();
  // A time of day sets it apart from a line of cron.
  return /^[\w*,./~: +-]+$/.test(text) && text.includes(":") ? text : undefined;
});

export const labelValue = scalar("Use at most 63 letters, digits, '-', '_' and '.'", (text) =>
  isLabelValue(text) ? text : undefined,
);

export const address = scalar("Use a host's IPv4 address, as in 10.0.0.11; a name belongs under ssh.address", (text) =>
  isAddress(text) && canBeHost(text) ? text : undefined,
);

export const subnet = scalar("Use an IPv4 range, as in 10.244.0.0/16", (text) => {
  if (!isSubnet(text)) return undefined;
  const range = `${networkAddress(text)}/${prefixLength(text)}`;
  if (range !== text) throw new Mistake(`A range starts at its first address: write ${range}`);
  return range;
});

/** Gives FIRST-LAST, however it is written. */
export const addressRange = scalar(
  "Use a range as in 10.0.0.200-10.0.0.220 or 10.0.0.208/28, or one address",
  (text) => {
    if (isSubnet(text) && !text.startsWith(`${networkAddress(text)}/`))
      throw new Mistake(`A range starts at its first address: write ${networkAddress(text)}/${prefixLength(text)}`);
    const [first = "", last = first, ...more] = (isSubnet(text) ? rangeOf(text) : text).split(/\s*-\s*/);
    if (more.length > 0 || ![first, last].every((end) => isAddress(end) && canBeHost(end))) return undefined;
    if (!isInRange(`0.0.0.0-${last}`, first)) throw new Mistake(`Write the lower address first: ${last}-${first}`);
    return `${first}-${last}`;
  },
);

export const portRange = scalar("Use LOW-HIGH between 1 and 65535, as in 30000-32767", (text) => {
  const [low = 0, high = 0] = (/^(\d+)\s*-\s*(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  return low >= 1 && low < high && high <= 65535 ? `${low}-${high}` : undefined;
});

export const hostPath = scalar("Use an absolute path below /, of letters, digits and . _ - + @", (text) => {
  const path = posix.normalize(text).replace(/\/$/, "");
  return /^\/[\w.+@/-]+$/.test(path) ? path : undefined;
});

export const sanName = scalar("Use an IPv4 address or a DNS name, which may start with *.", (text) => {
  const rest = text.startsWith("*.") ? asDnsName(text.slice(2)) : undefined;
  return rest === undefined ? asAddressOrName(text) : `*.${rest}`;
});

export const resolver = scalar("Use an IPv4 address, with :PORT if that is not 53", (text) => {
  const [, host = "", given = "53"] = /^([\d.]+)(?::(\d+))?$/.exec(text) ?? [];
  return isAddress(host) && Number(given) >= 1 && Number(given) <= 65535 ? text : undefined;
});

export const sha256 = scalar("Use the 64 hex digits of a SHA-256", (text) =>
  /^(?:sha256:)?([\da-f]{64})$/.exec(text.toLowerCase())?.at(1),
);

export const macAddress = scalar("Use a unicast MAC address, as in 02:00:00:AB:CD:EF", (text) => {
  const mac = text.toUpperCase().replaceAll("-", ":");
  return /^[\dA-F][02468ACE](:[\dA-F]{2}){5}$/.test(mac) ? mac : undefined;
});

/** The name of a Kubernetes namespace, or one part of a DNS name. */
export const dnsLabel = scalar("Use at most 63 letters, digits and hyphens", (text) =>
  text.includes(".") ? undefined : asDnsName(text),
);

export function asRegistryName(text: string): string | undefined {
  const [, host = "", port = ""] = /^([^:]+)(:\d{1,5})?$/.exec(text) ?? [];
  const name = asAddressOrName(host);
  return name === undefined || Number(port.slice(1)) > 65535 ? undefined : name + port;
}

export const hostKey = scalar("Use the host's ed25519 or ECDSA public key, as in ssh-ed25519 AAAA...", (text) =>
  /(?:^|\s)(ssh-ed25519|ecdsa-sha2-nistp\d+)\s+(AAAA[\w+/=]+)(?:\s|$)/.exec(text)?.slice(1).join(" "),
);

export function url(schemes: readonly string[], options: { login?: boolean } = {}): Value<string> {
  return scalar(`Use a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`, (text) => {
    const parsed = URL.canParse(text) ? new URL(text) : undefined;
    if (parsed === undefined || !schemes.includes(parsed.protocol.slice(0, -1))) return undefined;
    if (parsed.search || parsed.hash) throw new Mistake("Leave out the part from ? or # on");
    if (!options.login && (parsed.username || parsed.password)) {
      throw new Mistake("Take the user and password out of the URL: it is stored and shown in plain text");
    }
    return parsed.href.replace(/\/+$/, "");
  });
}

export const role: Value<Role> = oneOf(ALL_ROLES, {
  master: "control-plane",
  controlplane: "control-plane",
  controller: "control-plane",
  node: "worker",
  compute: "worker",
});

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

function taintText(input: unknown): unknown {
  const parts = z.strictObject({ key: line, value: line.optional(), effect: line }).safeParse(input).data;
  return parts === undefined ? input : `${parts.key}=${parts.value ?? ""}:${parts.effect}`;
}

export const taint: Value<Taint> = z.preprocess(
  taintText,
  scalar(`Write KEY=VALUE:EFFECT or KEY:EFFECT, where the effect is ${EFFECTS.join(", ")}`, (text) => {
    const [, key = "", value = "", given = ""] = /^([^=:\s]+)\s*(?:=\s*([^:\s]*))?\s*:\s*(\w+)$/.exec(text) ?? [];
    const effect = EFFECTS.find((known) => known.toLowerCase() === given.toLowerCase());
    if (effect === undefined || !isLabelKey(key) || !isLabelValue(value)) return undefined;
    return value === "" ? { key, effect } : { key, value, effect };
  }),
);

/** The comment is dropped, since Proxmox writes a key into cloud-init's YAML with no quotes. */
export const publicKey = scalar("Use a public key, as in ssh-ed25519 AAAA...", (text) =>
  /^((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+)\s+(AAAA[\w+/=]+)(?:\s|$)/.exec(text)?.slice(1).join(" "),
);

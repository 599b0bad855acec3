/** The keys of `slipway:kubernetes.apiServer` that become files. */
import { parse } from "yaml";
import { z } from "zod";
import type { Settings } from "./cluster";
import { certificates, textOrFile } from "./files";
import { isMapping } from "./overlay";
import { anyMapping, named, section } from "./sections";
import * as is from "./values";

const auditRules = z.looseObject({
  kind: z.literal("Policy", "Give a document of the kind Policy").optional(),
  rules: z
    .array(
      z.looseObject({ level: is.oneOf(["None", "Metadata", "Request", "RequestResponse"]) }),
      "Give a list of rules",
    )
    .min(1, "Give at least one rule"),
});

/** A mapping, YAML text, or the path of a file that holds that. */
export function auditPolicy(directory: string): is.Value<Settings> {
  const fix = "Give an audit policy with its rules, as a mapping or as the path of a YAML file";
  const fromText = textOrFile(directory, fix, /\n/, (text) => {
    const { data, error } = auditRules.safeParse(parse(text));
    if (error) throw new is.Mistake(`At ${error.issues[0]?.path.join(".") || "its top"}: ${error.issues[0]?.message}`);
    return JSON.stringify(data);
  });
  const asText = (input: unknown): unknown => (isMapping(input) ? `${JSON.stringify(input)}\n` : input);
  return z.preprocess(asText, fromText).transform((json) => (json.startsWith("{") ? JSON.parse(json) : {}) as Settings);
}

export function encryptionConfig(directory: string): is.Value<string> {
  return textOrFile(
    directory,
    "Give an EncryptionConfiguration's text, or the path of a file that holds it",
    /\n|^\s*\{/,
    (text) => {
      z.object({ resources: z.array(z.unknown()).min(1) }).parse(parse(text));
      return text.replaceAll("\r\n", "\n");
    },
  );
}

const level = is.oneOf(["privileged", "baseline", "restricted"]).optional();

export const admissionConfig = section({
  podSecurity: section({
    enforce: level,
    warn: level,
    audit: level,
    exemptNamespaces: is.list(is.dnsLabel).default([]),
  }).optional(),
  plugins: named("Use an admission plugin's name", (key) => /^[A-Za-z]+$/.exec(key)?.[0], anyMapping).default({}),
}).prefault({});

/** A blank value means that a key is not set, so a hyphen stands for no prefix, as in the API server's own flags. */
const prefix = is.line.transform((text) => (text === "-" ? "" : text)).default("oidc:");

/** An issuer must be the very text that its tokens have, so a slash at its end stays. */
const issuer = is.scalar("Use the issuer's https:// URL, as its tokens have it", (text) =>
  /^https:\/\/[^\s?#@]+$/.test(text) && URL.canParse(text) ? text : undefined,
);

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function oidcSchema(directory: string) {
  return section({
    issuer: issuer.default(""),
    clientId: is.list(is.line).default([]),
    ca: certificates(directory).optional(),
    usernameClaim: is.line.default("sub"),
    usernamePrefix: prefix,
    groupsClaim: is.line.default("groups"),
    groupsPrefix: prefix,
    requiredClaims: named("Use a claim's name", (key) => key || undefined, is.line).default({}),
  });
}

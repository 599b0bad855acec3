/** The keys of `slipway:openshift` that set up a running cluster: logins, the routers' certificate and the registry. */
import { certificates, privateKey, textOrFile } from "./files";
import { section } from "./sections";
import * as is from "./values";

/** The hashes that OpenShift's OAuth server can check. */
const HTPASSWD_LINE = /^[^\s:/%]+:(\$2[ay]\$\d\d\$[./\w]{53}|\$apr1\$[./\w]{1,8}\$[./\w]{22}|\{SHA\}[+/\w]{27}=)$/;

function htpasswd(directory: string): is.Value<string> {
  const fix = "Give what htpasswd -B writes, or the path of a file that holds it";
  return textOrFile(directory, fix, /:(\$|\{SHA\})/, (text) => {
    // $2b$ is the same hash as $2y$, but the OAuth server does not know it by that name.
    const lines = text.split(/\r\n?|\n/).map((line) => line.trim().replace(":$2b$", () => ":$2y$"));
    const isUser = (line: string): boolean => line !== "" && !line.startsWith("#");
    const wrong = lines.findIndex((line) => isUser(line) && !HTPASSWD_LINE.test(line));
    if (wrong >= 0) throw new is.Mistake(`Its line ${wrong + 1} is no user with a hash that OpenShift knows. ${fix}`);
    if (!lines.some(isUser)) throw new is.Mistake(`It has no user. ${fix}`);
    return `${lines.filter(isUser).join("\n")}\n`;
  });
}

/** Tokens must name their issuer letter for letter, so a last slash is kept. */
const issuer = is.scalar("Use the issuer's https:// URL, with no ? or #", (text) =>
  /^https:\/\/[^\s?#@]+$/.test(text) && URL.canParse(text) ? text : undefined,
);

const nfs = is.scalar("Use SERVER:/PATH, as in nas.example.com:/exports/registry", (text) => {
  const [, host = "", path] = /^([^:]+):(\/.*)$/.exec(text) ?? [];
  const server = is.asAddressOrName(host);
  return server === undefined || path === undefined ? undefined : { server, path };
});

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function serviceSchemas(directory: string) {
  return {
    identity: section({
      htpasswd: htpasswd(directory).optional(),
      oidc: section({
        name: is.dnsLabel.default("oidc"),
        issuer: issuer.optional(),
        clientId: is.line.optional(),
        clientSecret: is.line.optional(),
        ca: certificates(directory).optional(),
        usernameClaim: is.line.default("preferred_username"),
        groupsClaim: is.line.optional(),
      }).optional(),
      admins: is.list(is.line).default([]),
    }).prefault({}),
    ingress: section({ cert: certificates(directory).optional(), key: privateKey(directory).optional() }).optional(),
    imageRegistry: section({
      nfs: nfs.optional(),
      storageClass: is.dnsName.optional(),
      emptyDir: is.yesOrNo.default(false),
      sizeGiB: is.whole(1, 1_000_000).default(100),
    }).optional(),
  };
}

import fc from "fast-check";
import { parse, stringify } from "yaml";
import { withSecureValues } from "../../cli/secure-values";
import { plainSecretsIn } from "../../core/config/plain-secrets";
import { SECRET, staysEncrypted } from "../../core/config/secrets";
import { SEEDED } from "../support/stacks";

const PEM = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";
const configAt = (key, value) => `slipway:${key}`.split(".").reduceRight((inner, name) => ({ [name]: inner }), value);

test.each([
  ["ssh.password", "x"],
  ["ssh.sudoPassword", 1234],
  ["ssh.jump.passphrase", "x"],
  ["hosts.a.ssh.privateKey", PEM],
  ["hosts.a.ssh.jump.password", "x"],
  ["containerd.registries.quay.password", "x"],
  ["registry.password", "x"],
  ["machines.apiToken", "a@pve!b=c"],
  ["downloads.proxy", "http://me:x@proxy:3128"],
  ["etcd.external.key", PEM],
  ["pki.frontProxyCa.key", PEM],
  ["openshift.pullSecret", ' {"auths":{}}'],
  ["openshift.pullSecret", { auths: {} }],
  ["openshift.identity.htpasswd", "ada:$2y$05$x"],
  ["openshift.identity.oidc.clientSecret", "x"],
  ["openshift.ingress.key", PEM],
  ["externalCluster.kubeconfig", "users:\n- user:\n    token: x\n"],
  ["externalCluster.kubeconfig", '{"users":[{"user":{"client-key-data":"x"}}]}'],
])("%s is a plain secret, and may be a secure value instead (%#)", (key, value) => {
  expect(plainSecretsIn(configAt(key, value)).map((found) => found.key)).toEqual([`slipway:${key}`]);
  expect(staysEncrypted(key.split("."))).toBe(true);
  expect(plainSecretsIn(configAt(key, SECRET))).toEqual([]);
});

test.each([
  ["ssh.password", ""],
  ["ssh.password", null],
  ["ssh.privateKeyFile", "~/.ssh/id_ed25519"],
  ["downloads.proxy", "http://proxy:3128"],
  ["pki.ca.key", "ca.key"],
  ["openshift.pullSecret", "pull-secret.json"],
  ["externalCluster.kubeconfig", "~/.kube/config"],
  ["externalCluster.kubeconfig", "users:\n- user:\n    exec:\n      command: login\n      env: null\n"],
  ["hosts.proxy.address", "10.0.0.1"],
  ["hosts.a.labels.password", "rotated"],
])("%s holds no credential (%#)", (key, value) => {
  expect(plainSecretsIn(configAt(key, value))).toEqual([]);
});

test("another package's keys are not judged", () => {
  expect(plainSecretsIn({ "own:ssh": { password: "x" } })).toEqual([]);
});

describe("putting secure values into a file's text", () => {
  const read = (text) => parse(text.replace(/\r\n?/g, "\n"), { merge: true }).config;
  const sealed = (plain) => ({ secure: Buffer.from(plain).toString("hex") });
  const edit = (text) => withSecureValues(text, plainSecretsIn(read(text)), async (plain) => sealed(plain).secure);

  test.each([
    ["a merge from outside config", "x: &x\n  password: a\nconfig:\n  slipway:ssh:\n    <<: *x\n"],
    ["a list of merges", "w: &w {}\nx: &x { password: a }\nconfig:\n  slipway:ssh: { <<: [*w, *x] }\n"],
    ["a section as JSON text", `config:\n  slipway:ssh: '{"password":"a"}'\n`],
    ["lone CRs", "config:\r  slipway:ssh:\r    password: >-\r      a\r"],
    ["a value on its own line, and no last line end", "config:\n  slipway:ssh:\n    password:\n      a"],
  ])("works with %s", async (_, text) => {
    expect(read(await edit(text))).toEqual({ "slipway:ssh": { password: sealed("a") } });
  });

  test("takes a number as it was typed, and a pull secret that YAML reads as a mapping as its JSON", async () => {
    const text = "config:\n  ssh: { password: 0123 }\n  openshift:\n    pullSecret:\n      auths: {}\n    name: a\n";
    expect(read(await edit(text))).toEqual({
      ssh: { password: sealed("0123") },
      openshift: { pullSecret: sealed('{"auths":{}}'), name: "a" },
    });
  });

  test("encrypts exactly the secret and changes nothing else, however it is quoted", async () => {
    const secret = fc
      .string({ unit: fc.constantFrom(..."ab1 \n#:'\"{},é"), minLength: 1 })
      .filter((text) => text.trim());
    const style = fc.record({
      defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL"),
      collectionStyle: fc.constantFrom("block", "flow"),
      defaultKeyType: fc.constant("PLAIN"),
    });
    const configOf = (password, passphrase) => ({ ssh: { password, user: "ops", passphrase }, protect: true });
    const property = fc.asyncProperty(secret, secret, style, fc.constantFrom("\n", "\r\n"), async (a, b, how, end) => {
      const text = `# Ours.\n${stringify({ config: configOf(a, b) }, how)}# The end.\n`.replaceAll("\n", end);
      const edited = await edit(text);
      const { password, passphrase } = read(text).ssh;
      expect(read(edited)).toEqual(configOf(sealed(password), sealed(passphrase)));
      expect(edited.startsWith(`# Ours.${end}`) && edited.endsWith(`# The end.${end}`)).toBe(true);
    });
    await fc.assert(property, SEEDED);
  });
});

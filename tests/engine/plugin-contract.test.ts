/** What Slipway relies on in the language host and the plugins. It runs against the real ones or the stand-ins, whichever is on PATH. */
import { X509Certificate } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { Project, changesIn, refused, succeed } from "../support/project";
import { textUnder } from "../support/secrets";

const PROGRAM = `
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
const { word, trigger, fail, renewal } = new pulumi.Config().requireObject("test");
const command = new local.Command("command", {
  create: fail ? "echo the cause >&2; exit 3" : "echo create $(cat) >>log; printf 'two\\\\n\\\\n'",
  delete: "echo delete $(cat) >>log",
  stdin: pulumi.secret(word + "-in-secret"),
  triggers: [trigger],
});
const key = (name) => new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }).privateKeyPem;
const caKey = key("ca");
const ca = new tls.SelfSignedCert("ca", {
  privateKeyPem: caKey, subject: { commonName: "ca" }, isCaCertificate: true, validityPeriodHours: 9, allowedUses: ["cert_signing"],
});
const request = new tls.CertRequest("leaf", {
  privateKeyPem: key("leaf"), subject: { commonName: "me", organization: "us" }, dnsNames: ["a.example"], ipAddresses: ["10.0.0.1"],
});
const leaf = new tls.LocallySignedCert("leaf", {
  certRequestPem: request.certRequestPem, caCertPem: ca.certPem, caPrivateKeyPem: caKey,
  validityPeriodHours: 2, earlyRenewalHours: renewal, allowedUses: ["server_auth"],
});
export const made = { stdout: command.stdout, ca: ca.certPem, leaf: leaf.certPem };
`;

const project = new Project();
const log = () => readFileSync(project.path("log"), "utf8").replaceAll("-in-secret", "").trim().split("\n");
const upWith = (test) => (project.configure({ "slipway:test": test }), project.up());

beforeAll(async () => {
  rmSync(project.path("program.js"));
  project.write("program.js", 'require("tsx/cjs");\nmodule.exports = require("./contract.ts");\n');
  project.write("contract.ts", PROGRAM);
  await project.stack("contract", { "slipway:test": { word: "one", trigger: 1, renewal: 0 } });
});
afterAll(() => project.remove());

test("a first run makes a valid chain, strips one newline, and encrypts its secrets", async () => {
  await succeed(project.up());
  const made = JSON.parse(await succeed(project.pulumi("stack", "output", "made", "--show-secrets")));
  const [ca, leaf] = [new X509Certificate(made.ca), new X509Certificate(made.leaf)];
  expect(made.stdout).toBe("two\n");
  expect([ca.ca, leaf.ca, leaf.verify(ca.publicKey)]).toEqual([true, false, true]);
  expect([leaf.subject, leaf.subjectAltName]).toEqual(["O=us\nCN=me", "DNS:a.example, IP Address:10.0.0.1"]);
  expect(textUnder(project.path("state"))).not.toMatch(/in-secret|PRIVATE KEY/);
});

test("new input runs create again, and a failure shows the command and its output", async () => {
  expect(changesIn(await succeed(upWith({ word: "two" })))).toEqual(["updated command"]);
  expect(await refused(upWith({ fail: true }))).toMatch(/exit status 3: running "echo the cause.*":\s+the cause/);
  expect(log()).toEqual(["create one", "create two"]);
});

test("a trigger deletes last and with the old input, and a certificate that is due is replaced", async () => {
  const changes = changesIn(await succeed(upWith({ fail: false, word: "three", trigger: 2, renewal: 3 })));
  expect(log().slice(2)).toEqual(["create three", "delete two"]);
  expect(changes).toEqual(expect.arrayContaining(["replaced command", "replaced leaf"]));
  expect(changes).not.toContain("replaced ca");
});

import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { Project, refused, succeed } from "../support/project";
import { expectNoSecrets, textUnder } from "../support/secrets";
import { BASE } from "../support/stacks";

const project = new Project();
afterAll(() => project.remove());

const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
const PASSWORD = ` pa$$ 'wörd" #1`;
/** A lab stack gets past its stack file, and is then refused before any address is dialled. */
const LAB = { "slipway:machines": { provider: "lab" }, "slipway:network": { subnet: "10.0.0.0/24" } };
const PAST_THE_FILE = "Run it in npx slipway lab shell";

const TYPED = `\uFEFF# Our cluster.
config:
  slipway:machines: { provider: lab }
  slipway:network: { subnet: 10.0.0.0/24 }
  slipway:ssh:
    password: &login ${JSON.stringify(PASSWORD)}   # Ask the night shift.
    sudoPassword: *login
    jump:
      address: gate
      privateKey: |
${KEY.replace(/^(?=.)/gm, "        ")}
  slipway:hosts:
    m.example.com: { address: 10.0.0.11, roles: [control-plane, worker], ssh: { password: 90210555 } }
  slipway:kubernetes: { version: "1.34.3" }
`.replaceAll("\n", "\r\n");

async function openedConfig() {
  const config = JSON.parse(await succeed(project.run(["pulumi", "config", "--json", "--show-secrets"])));
  return Object.fromEntries(Object.entries(config).map(([key, { value }]) => [key, JSON.parse(value)]));
}

test("check names plain secrets and passes, preview refuses them, and encrypt changes only them", async () => {
  const file = project.write("Pulumi.typed.yaml", TYPED, 0o640);
  const checked = await project.slipway("check", "Pulumi.typed.yaml");
  expect(checked.code).toBe(0);
  const [, warning] = /warning: (.*Run slipway encrypt --stack typed\. .*change it\.)/.exec(checked.said);
  expect(warning).toContain(
    "slipway:hosts.m.example.com.ssh.password, slipway:ssh.jump.privateKey, slipway:ssh.password, slipway:ssh.sudoPassword:",
  );
  expect(await refused(project.slipway("encrypt", "--stack", "typed"))).toContain("run pulumi stack init typed");

  await succeed(project.pulumi("stack", "init", "typed"));
  expect(await refused(project.pulumi("preview"))).toContain(warning);

  // Pulumi has laid the file out anew and added a salt. This one has none, as one that was copied in.
  project.write("Pulumi.typed.yaml", TYPED);
  const encrypted = await succeed(project.slipway("encrypt"));
  const text = readFileSync(file, "utf8");
  const expected = TYPED.replace(JSON.stringify(PASSWORD), "X")
    .replace(/\|[^]*END PRIVATE KEY-----/, "X")
    .replace("90210555", "X");
  expect(text.replace(/\{ secure: "v1:\S+" \}/g, "X").replace(/encryptionsalt: \S+\r\n$/, "")).toBe(expected);
  expect(statSync(file).mode & 0o777).toBe(0o640);
  expect(readdirSync(project.folder).filter((name) => name.startsWith(".slipway-"))).toEqual([]);
  expect(await openedConfig()).toMatchObject({
    "slipway:ssh": { password: PASSWORD, sudoPassword: PASSWORD, jump: { privateKey: KEY } },
    "slipway:hosts": { "m.example.com": { ssh: { password: "90210555" } } },
  });
  expect(await refused(project.up())).toContain(PAST_THE_FILE);
  expect(await succeed(project.slipway("encrypt"))).toBe("Pulumi.typed.yaml has no secret in plain text.");
  expect((await project.slipway("check", "Pulumi.typed.yaml")).said).not.toContain("warning");
  const shown = checked.said + encrypted + project.transcript + textUnder(project.path("state"));
  expectNoSecrets(shown, [PASSWORD, "90210555"]);
});

test("encrypt changes nothing if the passphrase is wrong, or an alias would make a plain key secure", async () => {
  await project.stack("shared", BASE, LAB);
  const salt = /^encryptionsalt: .*/m.exec(readFileSync(project.path(project.stackFile), "utf8"))[0];
  const text = `${salt}\nconfig:\n  slipway:ssh: { password: &word etcd }\n  slipway:etcd: { user: *word }\n`;
  const file = project.write(project.stackFile, text);
  expect(await refused(project.slipway("encrypt"))).toContain("slipway:etcd.user: it shares a secret's value");
  project.env.PULUMI_CONFIG_PASSPHRASE = "another";
  const said = await refused(project.slipway("encrypt"));
  project.env.PULUMI_CONFIG_PASSPHRASE = "tests";
  expect(said).toContain("incorrect passphrase");
  expect(readFileSync(file, "utf8")).toBe(text);
});

test("the scenarios' secrets reach Pulumi as secure values, through edits and the loss of the state", async () => {
  const ssh = { port: 2222, password: PASSWORD, jump: { address: "gate", privateKey: KEY } };
  const containerd = { registries: { "10.0.0.5:5000": { username: "me", password: "first-try" } } };
  await project.stack("scenario", BASE, LAB, { "slipway:ssh": ssh, "slipway:containerd": containerd });
  containerd.registries["10.0.0.5:5000"].password = "second-try";
  project.configure({ "slipway:containerd": containerd });
  expect(await refused(project.up())).toContain(PAST_THE_FILE);
  expect(existsSync(project.path("state/.pulumi/history/slipway/scenario"))).toBe(true);
  expectNoSecrets(textUnder(project.path("state")), [PASSWORD, "first-try", "second-try"]);

  rmSync(project.path("state/.pulumi"), { recursive: true });
  await succeed(project.pulumi("stack", "select", "--create", "scenario"));
  expect(await openedConfig()).toMatchObject({ "slipway:ssh": ssh, "slipway:containerd": containerd });
});

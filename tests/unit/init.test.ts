import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { jsonSchema } from "../../core/config/json-schema";
import { ROOT } from "../support/needs";
import { Project, refused, succeed } from "../support/project";

let project;
beforeEach(() => {
  project = new Project();
  for (const name of ["Pulumi.yaml", "program.js", "package.json"]) rmSync(project.path(name));
});
afterEach(() => project.remove());

test("init --from writes the stack file, and says what is left and what needs a hand", async () => {
  project.write(
    "site/hosts.ini",
    "\uFEFF[kube_control_plane]\r\nm1.example.com ansible_become_password=hunter2 own=1\r\n",
  );
  const said = await succeed(project.slipway("init", "--from", "site"));
  expect(said).toMatch(
    /- ansible_become_password: "\[secret\]". .*ssh.sudoPassword.\n {2}- own: 1. Slipway has no key/,
  );
  expect(said).toMatch(
    /needs your hand. Slipway found 2 problems:\n.*m1.example.com.address: is missing.*\n.*version: is missing/,
  );
  expect(said + readFileSync(project.path("Pulumi.prod.yaml"), "utf8")).not.toContain("hunter2");
});

test("init writes nothing if a file is in its way, or the example is unknown", async () => {
  expect(await refused(project.slipway("init", "--example", "nothing"))).toContain("Use one of air-gapped");
  project.write("Pulumi.prod.yaml", "mine");
  expect(await refused(project.slipway("init", "--example", "proxmox"))).toContain("Pulumi.prod.yaml: it exists");
  expect(existsSync(project.path("Pulumi.yaml"))).toBe(false);
});

test("stack.schema.json is what npm run format writes, and reaches into hosts", () => {
  const schema = JSON.parse(readFileSync(join(ROOT, "stack.schema.json"), "utf8"));
  expect(schema).toEqual(jsonSchema());
  expect(schema.properties.config.properties["slipway:hosts"].additionalProperties.properties.roles.examples).toContain(
    "worker",
  );
});

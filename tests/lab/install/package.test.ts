import { mkdirSync } from "node:fs";
import { report } from "../../support/bench";
import { needing } from "../../support/needs";
import { Project, attempt, copyCheckout, succeed } from "../../support/project";

needing("root")("Slipway as an installed package", () => {
  const scratch = new Project();
  const env = { ...process.env, SLIPWAY_LAB: `package-${process.pid}` };
  const inFolder = (name, ...command) => succeed(attempt(command, { cwd: scratch.path(name), env }));

  beforeAll(async () => {
    await copyCheckout(scratch.path("source"));
    const commit = "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test";
    await inFolder("source", "bash", "-ec", `${commit}; npm pack --pack-destination ..`);
    // Without these, nothing above the folders below could lend them a package.
    await inFolder(".", "rm", "node_modules", "package.json", "Pulumi.yaml");
  });
  afterAll(() => scratch.remove());

  test.each([
    ["tarball", () => "../slipway-0.1.0.tgz"],
    ["git", () => `git+file://${scratch.path("source")}`],
  ])("from a %s source, init and npm start give a cluster that passes verify", async (name, source) => {
    mkdirSync(scratch.path(name));
    await inFolder(name, "npm", "install", "--no-audit", "--no-fund", source());
    await inFolder(name, "npx", "slipway", "init", "--example", "air-gapped");
    expect(await inFolder(name, "npx", "slipway", "check", "Pulumi.prod.yaml")).toContain("is valid");
    try {
      const began = Date.now();
      expect(await inFolder(name, "npm", "start")).toMatch(/ok +pod to pod, across nodes\nok +a Service\nok +DNS/);
      report(`npm start took ${Math.round((Date.now() - began) / 1000)} s`);
    } finally {
      await inFolder(name, "npx", "slipway", "lab", "down");
    }
  });
});

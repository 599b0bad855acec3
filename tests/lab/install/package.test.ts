import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Bench, report } from "../../support/bench";
import { ROOT, needing } from "../../support/needs";
import { Project, attempt, copyCheckout, succeed } from "../../support/project";

const HOST = "10.12.0.11";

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

  test("a program of the user's own passes strict type checks, and builds a cluster", async () => {
    cpSync(join(ROOT, "examples/library/index.ts"), scratch.path("tarball/own.ts"));
    const tsc = [
      join(ROOT, "node_modules/.bin/tsc"),
      "--strict",
      "--skipLibCheck",
      "--target",
      "es2023",
      "--module",
      "node20",
    ];
    await inFolder("tarball", ...tsc, "--noEmit", "own.ts");
    const bench = await Bench.open();
    try {
      await bench.makeHosts({ solo: HOST });
      await succeed(bench.run(["ln", "-sfn", scratch.path("tarball/node_modules"), "node_modules"]));
      cpSync(scratch.path("tarball/own.ts"), bench.path("own.ts"));
      bench.write(
        "Pulumi.yaml",
        "name: own\nmain: own.ts\nruntime: { name: nodejs, options: { typescript: false, nodeargs: --require tsx/cjs } }\n",
      );
      await bench.stack("edge", { "own:address": HOST, "own:more": bench.accessTo(HOST) });
      await succeed(bench.up());
      expect(await succeed(bench.pulumi("stack", "output", "listed"))).toBe("node/solo");
      await bench.expectNoChanges();
    } finally {
      await bench.close();
    }
  });
});

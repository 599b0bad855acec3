import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LAB_VERSIONS } from "../../../lab/supply/versions";
import { Bench } from "../../support/bench";
import { exportState } from "../../support/moves";
import { ROOT, needing } from "../../support/needs";
import { attempt, changesIn, copyCheckout, refused, succeed } from "../../support/project";

const [NORTH, WORKER, SOUTH] = ["10.12.0.11", "10.12.0.21", "10.13.0.11"];

/** As `pulumi new typescript` has long written it: with no `skipLibCheck` or `esModuleInterop`. */
const TSCONFIG = {
  compilerOptions: {
    ...{ strict: true, outDir: "bin", target: "es2020", module: "commonjs", moduleResolution: "node", sourceMap: true },
    ...{ experimentalDecorators: true, pretty: true, noFallthroughCasesInSwitch: true, noImplicitReturns: true },
    forceConsistentCasingInFileNames: true,
  },
  files: ["index.ts"],
};

const programOf = (access, more = "") => `import { local } from "@pulumi/command";
import { output } from "@pulumi/pulumi";
import { KubernetesCluster } from "slipway";

const addressOf = (name: string, address: string) => new local.Command(name, { create: "echo " + address }).stdout;
const kubernetes = { version: "${LAB_VERSIONS.kubernetes}" };

const northern = new KubernetesCluster("north", {
  ...${JSON.stringify(access)},
  hosts: { one: { address: addressOf("north-vm", "${NORTH}"), roles: ["control-plane", "worker"] }, ${more} },
  kubernetes,
});
const southern = new KubernetesCluster("south", {
  machines: { provider: "lab" },
  network: { subnet: "10.13.0.0/24" },
  addons: { metrics: false, storage: { enabled: false } },
  hosts: { two: { address: addressOf("south-vm", "${SOUTH}"), roles: ["control-plane", "worker"] } },
  kubernetes,
});

export const north = northern.state;
export const south = southern.state;
`;

needing("root")("a strict TypeScript program of the user's own, in an empty folder", () => {
  let bench, access;
  const write = (text) => bench.write("index.ts", text);
  const outsideLab = (...command) => attempt(command, { cwd: bench.folder });
  const compile = (...options) => outsideLab("npx", "tsc", "--noEmit", "--pretty", "false", ...options);
  const slipway = (...words) => bench.run(["npx", "slipway", ...words]);

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.makeHosts({ one: NORTH, extra: WORKER });
    access = Object.fromEntries(Object.entries(bench.accessTo(NORTH)).map(([key, value]) => [key.slice(8), value]));
    await copyCheckout(bench.path("source"));
    const pack = `ln -s ${ROOT}/node_modules source; cd source; npm pack --pack-destination ..; cd ..; rm -r source node_modules package.json program.js`;
    await succeed(outsideLab("bash", "-ec", pack));
    const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    const wanted = ["@pulumi/pulumi", "@pulumi/command", "typescript"].map(
      (name) => `${name}@${dependencies[name] ?? devDependencies[name]}`,
    );
    bench.write("package.json", '{ "name": "own", "main": "index.ts" }');
    await succeed(
      outsideLab("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "./slipway-0.1.0.tgz", ...wanted),
    );
    bench.write("tsconfig.json", JSON.stringify(TSCONFIG));
    bench.write("Pulumi.yaml", "name: own\nruntime: nodejs\n");
    await bench.stack("sites");
  });
  afterAll(() => bench.close());

  test("compiles, as the example does, and a misspelt key does not", async () => {
    write(programOf(access).replace("roles:", "rolls:"));
    bench.write("good.ts", programOf(access));
    bench.write("example.ts", readFileSync(join(ROOT, "examples/library/index.ts")));
    bench.write("all.json", JSON.stringify({ ...TSCONFIG, files: ["index.ts", "good.ts", "example.ts"] }));
    const errors = (await refused(compile("--project", "all.json"))).match(/^\S.*error.*/gm);
    expect(errors).toEqual([expect.stringMatching(/^index\.ts.*'rolls'/)]);
  });

  test("a preview that knows no address yet says so, and names a state that is not exported", async () => {
    write(programOf(access).replace("export const south = southern.state;", ""));
    const said = await refused(bench.pulumi("preview"));
    expect(said).toContain("it does not know slipway:hosts.one.address");
    expect(said).toContain('Add the line "export const south = CLUSTER.state;"');
    expect(said).not.toMatch(/^\s+at |north: the program/m);
  });

  test("builds two clusters, one of them in the lab, and each wipe depends on its address's resource", async () => {
    write(programOf(access));
    await succeed(bench.up());
    await bench.expectNoChanges();
    const { resources } = JSON.parse(await exportState(bench)).deployment;
    expect(resources.find(({ urn }) => urn.endsWith("::north-one-wipe")).dependencies.join()).toContain("::north-vm");
  });

  test("the commands take a cluster's name", async () => {
    expect(await refused(slipway("status"))).toContain("Give one of north, south");
    expect(await succeed(slipway("status", "--cluster", "north"))).toMatch(/^one .* Ready [^]*is healthy/m);
    expect(await succeed(slipway("verify", "--cluster", "south"))).toMatch(/ok +DNS/);
  });

  test("a refusal has no stack trace", async () => {
    write(programOf(access).replace(/version: "[^"]*"/, '$&, podSubnet: "10.200.0.0/16"'));
    const said = await refused(bench.pulumi("preview"));
    expect(said).toContain("the cluster was built with 10.244.0.0/16");
    expect(said).not.toMatch(/^\s+at /m);
  });

  test("a new host that refuses the login is not taken for one that is still booting", async () => {
    write(programOf(access, `extra: { address: output("${WORKER}"), ssh: { user: "nobody" }, roles: ["worker"] }`));
    expect(await refused(bench.pulumi("preview"))).toMatch(/extra: .*nobody/);
  });

  test("the preview of a new host with an unknown address deletes nothing, and the run adds it", async () => {
    write(programOf(access, `extra: { address: addressOf("extra-vm", "${WORKER}"), roles: ["worker"] }`));
    expect(await succeed(bench.pulumi("preview"))).toMatch(
      /Resources:\s+\+ 1 to create\s+(~ 1 to update\s+2 changes. )?\d+ unchanged/,
    );
    expect(changesIn(await succeed(bench.up()))).toContain("created north-extra-node");
  });

  test("its lost state comes back from a backup, and a destroy wipes the hosts", async () => {
    await succeed(slipway("backup", "saved", "--cluster", "north"));
    rmSync(bench.place.path("state/.pulumi"), { recursive: true });
    await succeed(slipway("adopt", "saved"));
    await bench.expectNoChanges();
    await succeed(bench.destroy());
    await bench.on(NORTH, "test ! -e /var/lib/slipway");
    expect(bench.machine(SOUTH).exists).toBe(false);
  });
});

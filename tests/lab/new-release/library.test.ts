import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PACKAGES_KEY } from "../../../lab/supply/system";
import { Bench } from "../../support/bench";
import { killAt } from "../../support/killer";
import { LAST_RELEASE, installLastRelease } from "../../support/last-release";
import { essentialsOf, startWorkload } from "../../support/moves";
import { ROOT, needing } from "../../support/needs";
import { changesIn, succeed } from "../../support/project";

const HOST = "10.12.0.11";
const RUNTIME = "runtime: { name: nodejs, options: { typescript: false, nodeargs: --require tsx/cjs } }";

needing("root")(`the library's example of ${LAST_RELEASE}`, () => {
  let bench, essentials;
  const withoutPrefix = (config) =>
    Object.fromEntries(Object.entries(config).map(([key, value]) => [key.replace("slipway:", ""), value]));
  const deletions = (said) =>
    changesIn(said).filter((change) =>
      /^(deleted|replaced) .*-(wipe|teardown|protect|identity|kubernetes)$/.test(change),
    );

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.makeHosts({ solo: HOST });
    const old = withoutPrefix(await installLastRelease(bench));
    for (const name of ["node_modules", "package.json"]) rmSync(bench.path(name));
    mkdirSync(bench.path("node_modules"));
    for (const name of readdirSync(join(ROOT, "node_modules")))
      symlinkSync(join(ROOT, "node_modules", name), bench.path("node_modules", name));
    symlinkSync(bench.path("slipway"), bench.path("node_modules/slipway"));
    // The lab runs another Kubernetes than the example names.
    const example = readFileSync(bench.path("slipway/examples/library/index.ts"), "utf8");
    bench.write("index.ts", example.replace(/^ *kubernetes: .*\n/m, ""));
    bench.write("Pulumi.yaml", `name: own\nmain: index.ts\n${RUNTIME}\n`);
    await bench.stack(
      "edge",
      { "own:address": HOST, "own:more": withoutPrefix(bench.accessTo(HOST)) },
      { "own:more": old },
    );
    await succeed(bench.up());
    await startWorkload(bench, "solo");
    essentials = await essentialsOf(bench, [HOST]);
    rmSync(bench.path("slipway"), { recursive: true });
    symlinkSync(ROOT, bench.path("slipway"));
    bench.configure({ "own:more": { downloads: { packagesKey: PACKAGES_KEY }, addons: { networkPolicy: false } } });
  });
  afterAll(() => bench.close());

  test("still previews as it is written", async () => {
    expect(await succeed(bench.pulumi("preview"))).toContain("edge-solo-node");
  });

  test("becomes today's example, with its keys and its workload, although the first run is killed half moved", async () => {
    copyFileSync(join(ROOT, "examples/library/index.ts"), bench.path("index.ts"));
    expect(await succeed(bench.pulumi("preview"))).not.toMatch(/edge-solo-wipe +delete/);
    await killAt(bench, [[0.25, 0]]);
    expect(deletions(bench.transcript)).toEqual([]);
    expect(await essentialsOf(bench, [HOST])).toEqual(essentials);
    expect(await succeed(bench.pulumi("stack", "output", "listed"))).toBe("node/solo");
    await bench.expectNoChanges();
    expect(await succeed(bench.slipway("status"))).toContain("The cluster is healthy");
  });
});

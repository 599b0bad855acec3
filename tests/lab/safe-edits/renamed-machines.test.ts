import { rmSync } from "node:fs";
import { Bench } from "../../support/bench";
import { ROOT, needing } from "../../support/needs";
import { changesIn, succeed } from "../../support/project";

const ADDRESS = "10.8.0.11";

needing("root")("a lab machine", () => {
  let bench;

  /** Nothing is installed on the machine, since no host has a route. */
  function up(name, hosts) {
    const cluster = {
      hosts,
      network: { subnet: "10.8.0.0/24", gateway: "10.8.0.1", dns: [] },
      kubernetes: { endpoint: {} },
    };
    rmSync(bench.path("program.js"));
    bench.write(
      "program.js",
      `const { ClaimedHosts } = require("${ROOT}/library.js");
      const { LabMachines } = require("${ROOT}/dist/lab/index");
      const cluster = ${JSON.stringify(cluster)};
      new LabMachines("${name}", { cluster });
      new ClaimedHosts("${name}", { plan: { cluster, clusterId: "0123456789ab" }, routes: new Map() });`,
    );
    return succeed(bench.up());
  }

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.stack("machines");
  });
  afterAll(() => bench.close());

  test("outlives a new name for its component, and goes with its host", async () => {
    const hosts = [{ name: "m1", address: ADDRESS }];
    await up("first", hosts);
    const boot = await bench.pidOf(ADDRESS);
    expect(changesIn(await up("second", hosts))).toContain("deleted first-m1-machine");
    expect(await bench.pidOf(ADDRESS)).toBe(boot);
    await up("second", []);
    expect(bench.machine(ADDRESS).exists).toBe(false);
  });
});

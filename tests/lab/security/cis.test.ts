import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { Bench, report } from "../../support/bench";
import { cisResults } from "../../support/cis";
import { ROOT, needing } from "../../support/needs";
import { succeed } from "../../support/project";

const HOST = "10.11.0.11";
const page = readFileSync(join(ROOT, "docs/security.md"), "utf8");
const LISTED = [...page.matchAll(/^\| (\d[\d.]+) /gm)].map(([, number]) => number);

for (const method of ["binary", "kubeadm"]) {
  needing("root")(`the CIS benchmark under ${method}`, () => {
    let bench;
    const failures = async () => {
      const results = Object.entries(await cisResults((script) => bench.on(HOST, script), { method, node: "solo" }));
      const failed = results.flatMap(([number, passes]) => (passes ? [] : number));
      expect(results).toHaveLength(65);
      report(`${method}: ${results.length - failed.length} of ${results.length} checks pass`);
      return failed;
    };

    beforeAll(async () => {
      bench = await Bench.open();
      await bench.makeHosts({ solo: HOST });
      await bench.stack("cis", bench.accessTo(HOST), {
        "slipway:hosts": { solo: { address: HOST, roles: ["control-plane", "worker"] } },
        "slipway:kubernetes": { version: "1.34.3", method },
      });
      await succeed(bench.up());
    });
    afterAll(() => bench.close());

    test("by default only the checks that the manual lists fail", async () => {
      expect(await failures()).toEqual(LISTED);
    });

    test("with the manual's settings all pass, and the cluster works", async () => {
      bench.configure(parse(/```yaml\n([^]*?)```/.exec(page)[1]).config);
      await succeed(bench.up());
      expect(await failures()).toEqual([]);
      expect(await bench.on(HOST, "ps -o user= -C etcd")).toBe("etcd");
      await bench.verify();
      await bench.expectNoChanges();
    });
  });
}

import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { eventually, report } from "../../support/bench";
import {
  ADDRESS,
  OLD_VERSIONS,
  expectWhole,
  makeHosts,
  methodOr,
  openCluster,
  setHosts,
  statusOf,
} from "../../support/layouts";
import { needing } from "../../support/needs";
import { succeed } from "../../support/project";

const KILLS = Number(process.env.SLIPWAY_KILLS ?? 3);
const SEED = Number(process.env.SLIPWAY_SEED ?? 1);
/** A cluster takes up to nine kills, three in each operation. */
const ROUNDS = Math.ceil(KILLS / 9);
const OPERATIONS = 3;
const moments = fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: KILLS });

for (let round = 0; round < ROUNDS; round++) {
  const method = methodOr(round % 2 === 0 ? "binary" : "kubeadm");

  needing("root")(`pulumi up is killed: seed ${SEED}, cluster ${round + 1} of ${ROUNDS}, ${method}`, () => {
    let bench;

    /** Each kill falls within the seconds that this operation is sure to be busy for, shared among its kills. */
    async function killThenConverge(operation, busySeconds) {
      const own = moments.filter((_, index) => index % (ROUNDS * OPERATIONS) === round * OPERATIONS + operation);
      for (const moment of own) {
        const { child, result, done } = bench.launch(["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"]);
        await eventually(() => expect(result.said).toMatch(/creating|updating \(|Resources:/));
        const seconds = (moment / 1000) * (busySeconds / own.length);
        await sleep(seconds * 1000);
        child.kill("SIGKILL");
        const { code, said } = await done;
        expect([code, said.slice(-3000)]).toEqual([null, expect.anything()]);
        report(
          `killed ${seconds.toFixed(1)} s into its work, at: ${said.match(/cluster-\S+ (?=creating|updating)/g)?.at(-1)}`,
        );
        // This only lifts the lock that the dead process held.
        await succeed(bench.pulumi("cancel", "--yes"));
      }
      await succeed(bench.up());
    }

    beforeAll(async () => {
      bench = await openCluster(["m1", "m2", "m3"], { method, version: OLD_VERSIONS.kubernetes });
    });
    afterAll(() => bench.close());

    test("in an install", async () => {
      await killThenConverge(0, 45);
      await expectWhole(bench, ["m1", "m2", "m3"]);
      await bench.kubectl("create", "configmap", "witness");
    });

    test("in a member swap", async () => {
      await makeHosts(bench, "m4");
      setHosts(bench, "m2", "m3", "m4");
      await killThenConverge(1, 50);
      await expectWhole(bench, ["m2", "m3", "m4"]);
      await bench.on(ADDRESS.m1, "test ! -e /var/lib/slipway");
    });

    test("in an upgrade", async () => {
      bench.configure({ "slipway:kubernetes": { version: "1.34.3" } });
      await killThenConverge(2, 80);
      await expectWhole(bench, ["m2", "m3", "m4"]);
      expect((await statusOf(bench)).hosts.map(({ node }) => node)).toEqual(
        Array(3).fill({ ready: true, version: "v1.34.3" }),
      );
      await bench.kubectl("get", "configmap", "witness");
    });
  });
}

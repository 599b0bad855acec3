import fc from "fast-check";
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
import { killAt } from "../../support/killer";

const KILLS = Number(process.env.SLIPWAY_KILLS ?? 3);
const SEED = Number(process.env.SLIPWAY_SEED ?? 1);
/** A cluster takes up to nine kills in each operation. */
const ROUNDS = Math.ceil(KILLS / 27);
const OPERATIONS = 3;
const fraction = fc.noBias(fc.nat(999)).map((number) => number / 1000);
const moments = fc.sample(fc.tuple(fraction, fraction), { seed: SEED, numRuns: KILLS });

for (let round = 0; round < ROUNDS; round++) {
  const method = methodOr(round % 2 === 0 ? "binary" : "kubeadm");

  needing("root")(`pulumi up is killed: seed ${SEED}, cluster ${round + 1} of ${ROUNDS}, ${method}`, () => {
    let bench;

    const killThenConverge = (operation) =>
      killAt(
        bench,
        moments.filter((_, index) => index % (ROUNDS * OPERATIONS) === round * OPERATIONS + operation),
      );

    beforeAll(async () => {
      bench = await openCluster(["m1", "m2", "m3"], { method, version: OLD_VERSIONS.kubernetes });
    });
    afterAll(() => bench.close());

    test("in an install", async () => {
      await killThenConverge(0);
      await expectWhole(bench, ["m1", "m2", "m3"]);
      await bench.kubectl("create", "configmap", "witness");
    });

    test("in a member swap", async () => {
      await makeHosts(bench, "m4");
      setHosts(bench, "m2", "m3", "m4");
      await killThenConverge(1);
      await expectWhole(bench, ["m2", "m3", "m4"]);
      await bench.on(ADDRESS.m1, "test ! -e /var/lib/slipway");
    });

    test("in an upgrade", async () => {
      bench.configure({ "slipway:kubernetes": { version: "1.34.3" } });
      await killThenConverge(2);
      await expectWhole(bench, ["m2", "m3", "m4"]);
      expect((await statusOf(bench)).hosts.map(({ node }) => node)).toEqual(
        Array(3).fill({ ready: true, version: "v1.34.3" }),
      );
      await bench.kubectl("get", "configmap", "witness");
    });
  });
}

import { eventually } from "../../support/bench";
import { LAST_RELEASE, installLastRelease, installThisRelease, installedSlipway } from "../../support/last-release";
import { ADDRESS, SERVER, expectWhole, methodOr, openCluster } from "../../support/layouts";
import { essentialsOf, startWorkload } from "../../support/moves";
import { needing } from "../../support/needs";
import { changesIn, succeed } from "../../support/project";
import { whileWriting } from "../../support/writer";

const method = methodOr("kubeadm");

needing("root")(`a cluster that ${LAST_RELEASE} built under ${method}`, () => {
  let bench;

  beforeAll(async () => {
    bench = await openCluster(["m1"], { method });
    bench.configure(await installLastRelease(bench));
    await succeed(bench.up());
    await startWorkload(bench, "m1");
    await succeed(installedSlipway(bench, "backup", "saved"));
    installThisRelease(bench);
  });
  afterAll(() => bench.close());

  test("moves to this release in one up, which replaces only certificates and wipes nothing", async () => {
    const before = await essentialsOf(bench, [ADDRESS.m1]);
    let said;
    // The only API server restarts for its new certificate.
    await whileWriting(bench, { server: SERVER, what: `moving from ${LAST_RELEASE}`, limit: 120 }, async () => {
      said = await succeed(bench.up());
    });
    const changes = changesIn(said);
    expect(changes).toEqual(expect.arrayContaining(["updated cluster-protect", "created cluster-m1-node"]));
    expect(changes.filter((change) => /^deleted .*-(wipe|teardown)$/.test(change))).toEqual([]);
    // The leaves on the hosts are signed again, to last ten years.
    expect(said.match(/ (?!tls:index:LocallySignedCert )\S+:\S+ \S+ replaced /g)).toBeNull();
    expect(await essentialsOf(bench, [ADDRESS.m1])).toEqual(before);
    await expectWhole(bench, ["m1"]);
  });

  test("is restored from the backup that it took", async () => {
    await bench.kubectl("delete", "secret", "witness");
    await succeed(bench.slipway("restore", "saved", "--yes"));
    const word = await eventually(() => bench.kubectl("get", "secret", "witness", "-o", "jsonpath={.data.word}"));
    expect(atob(word)).toBe("kept");
    // The backup holds Slipway's own objects as that release applied them.
    expect(await succeed(bench.up())).toMatch(/Plan for \S+: no restarts, 2 repairs/);
    await eventually(() => expectWhole(bench, ["m1"]));
  });
});

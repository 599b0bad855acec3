import { setTimeout as sleep } from "node:timers/promises";
import { startTimes } from "../../support/bench";
import { BEFORE_NODES, installCommit, installThisRelease } from "../../support/last-release";
import { ADDRESS, expectWhole, methodOr, openCluster } from "../../support/layouts";
import { essentialsOf, startWorkload } from "../../support/moves";
import { needing } from "../../support/needs";
import { changesIn, succeed } from "../../support/project";

const method = methodOr("binary");

needing("root")(`a cluster that ${BEFORE_NODES} built under ${method}, with a worker switched off`, () => {
  let bench;
  const startTimesOf = (...names) => Promise.all(names.map((name) => startTimes(bench.machine(ADDRESS[name]))));

  beforeAll(async () => {
    bench = await openCluster(["m1", "w1", "w2"], { method });
    await installCommit(bench, BEFORE_NODES);
    await succeed(bench.up());
    await startWorkload(bench, "w1");
    installThisRelease(bench);
    await bench.machine(ADDRESS.w2).stop();
  });
  afterAll(() => bench.close());

  test("moves in one up that restarts nothing, and the next preview is empty", async () => {
    const essentials = async () => ({ ...(await essentialsOf(bench, [ADDRESS.m1, ADDRESS.w1])), ready: undefined });
    const before = [await startTimesOf("m1", "w1"), await essentials()];
    const changes = changesIn(await succeed(bench.up()));
    expect(changes).toEqual(expect.arrayContaining(["deleted cluster-w2-kubelet", "created cluster-w2-node"]));
    expect(
      changes.filter((change) => /^(deleted|replaced) .*-(wipe|teardown|protect|ca|identity)$/.test(change)),
    ).toEqual([]);
    expect([await startTimesOf("m1", "w1"), await essentials()]).toEqual(before);
    await bench.expectNoChanges();
  });

  test("the worker catches up when it is back", async () => {
    await bench.machine(ADDRESS.w2).start();
    expect(changesIn(await succeed(bench.up()))).toContain("updated cluster-w2-node");
    await expectWhole(bench, ["m1"]);
  });

  test("a worker is three resources, and one setting updates one of them", async () => {
    const { resources } = JSON.parse(await succeed(bench.run(["pulumi", "stack", "export"]))).deployment;
    const names = resources.flatMap(({ urn }) => /::cluster-w1-(.*)/.exec(urn)?.[1] ?? []);
    expect(names.sort()).toEqual(["node", "prepare", "wipe"]);
    bench.configure({ "slipway:hosts": { w1: { kubelet: { config: { maxPods: 77 } } } } });
    expect(await succeed(bench.pulumi("preview"))).toMatch(/w1 +restart kubelet +maxPods .* -> 77/);
    expect(changesIn(await succeed(bench.up()))).toEqual(["updated cluster-stage", "updated cluster-w1-node"]);
    expect(await bench.kubectl("get", "node", "w1", "-o", "jsonpath={.status.capacity.pods}")).toBe("77");
  });

  test("the next worker waits until the Node before it is Ready", async () => {
    const before = await startTimesOf("w2");
    // A kubelet whose containerd finds no network is NotReady, although every program answers.
    await bench.on(ADDRESS.w1, "echo broken >/etc/cni/net.d/00-broken.conflist");
    await bench.kubectl("wait", "--for=condition=Ready=false", "node/w1", "--timeout=90s");
    const kubelet = { config: { maxPods: 66 } };
    bench.configure({ "slipway:hosts": { w1: { kubelet }, w2: { kubelet } } });
    const run = bench.up();
    await bench.kubectl("wait", "--for=jsonpath={.status.capacity.pods}=66", "node/w1", "--timeout=90s");
    await sleep(15_000);
    expect(await startTimesOf("w2")).toEqual(before);
    await bench.on(ADDRESS.w1, "rm /etc/cni/net.d/00-broken.conflist");
    await succeed(run);
    expect(await bench.kubectl("get", "node", "w2", "-o", "jsonpath={.status.capacity.pods}")).toBe("66");
  });
});

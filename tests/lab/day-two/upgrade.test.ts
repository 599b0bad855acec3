import { setTimeout as sleep } from "node:timers/promises";
import { eventually, report, webPod } from "../../support/bench";
import { ADDRESS, OLD_VERSIONS, SERVER, expectWhole, openCluster, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";
import { object, workload } from "../../support/workload";
import { whileWriting } from "../../support/writer";

for (const method of process.env.SLIPWAY_METHOD?.split(",") ?? ["binary", "kubeadm"]) {
  needing("root")(`an upgrade from 1.33.4 to 1.34.3 under ${method}`, () => {
    let bench, prober;
    const kubelets = async () =>
      (await statusOf(bench)).hosts.map(({ node }) => [node.version, node.cordoned].join(" ").trim());
    const setVersion = (version) => bench.configure({ "slipway:kubernetes": { version } });

    beforeAll(async () => {
      const upgrade = { "slipway:upgrade": { drainTimeout: "30s", deleteUnmanagedPods: true } };
      bench = await openCluster(["m1", "m2", "m3", "w1"], { method, version: OLD_VERSIONS.kubernetes }, upgrade);
      await succeed(bench.up());
      await succeed(bench.apply(...workload()));
      await bench.kubectl("rollout", "status", "deployment/web");
    });
    afterAll(() => bench.close());

    test("a skipped minor is refused", async () => {
      setVersion("1.35.0");
      expect(await refused(bench.pulumi("preview"))).toContain("the cluster runs 1.33.4, and cannot skip a minor");
    });

    test("a blocking budget stops it, is named, and leaves no cordon of Slipway's", async () => {
      const stubborn = { matchLabels: { app: "stubborn" } };
      await succeed(
        bench.apply(
          webPod("stubborn", { nodeName: "w1" }),
          object("policy/v1", "PodDisruptionBudget", "hold-on", { minAvailable: 1, selector: stubborn }),
        ),
      );
      await bench.kubectl("wait", "--for=condition=Ready", "pod/stubborn");
      await bench.kubectl("cordon", "m2");
      const probe = `while :; do curl -sfm2 --noproxy '*' -o /dev/null ${ADDRESS.m1}:30080/hostname && echo ok || echo failed; sleep 0.3; done`;
      await eventually(() => bench.on(ADDRESS.m1, `curl -sfm2 ${ADDRESS.m1}:30080/hostname`));
      await bench.on(ADDRESS.m3, `systemd-run --unit prober -p StandardOutput=file:/run/probes bash -c "${probe}"`);
      prober = () => bench.on(ADDRESS.m3, "cat /run/probes");

      setVersion("1.34.3");
      await whileWriting(
        bench,
        { server: SERVER, what: `${method}: upgrading three control planes`, limit: 5 },
        async () => {
          expect(await refused(bench.up())).toContain("the disruption budget default/hold-on blocks the drain of w1");
        },
      );
      expect(await kubelets()).toEqual(["v1.34.3", "v1.34.3 by-others", "v1.34.3", "v1.33.4"]);
    });

    test("going back is refused, although the upgrade is not finished", async () => {
      setVersion("1.33.4");
      expect(await refused(bench.pulumi("preview"))).toContain("the cluster runs 1.34.3, and cannot be downgraded");
    });

    test("it resumes, and the workload has served throughout", async () => {
      setVersion("1.34.3");
      await bench.kubectl("delete", "pdb", "hold-on");
      await whileWriting(bench, { server: SERVER, what: `${method}: resuming the upgrade`, limit: 5 }, () =>
        succeed(bench.up()),
      );
      await sleep(1000);
      const probes = (await prober()).split("\n");
      report(`${method}: ${probes.filter((line) => line === "ok").length} of ${probes.length} requests were served`);
      expect(probes.length).toBeGreaterThan(100);
      expect(probes.flatMap((line, index) => (line === "ok" ? [] : index))).toEqual([]);
      expect(await kubelets()).toEqual(["v1.34.3", "v1.34.3 by-others", "v1.34.3", "v1.34.3"]);
      for (const name of ["m1", "m2", "m3"]) {
        expect(await bench.on(ADDRESS[name], "curl -sk https://127.0.0.1:6443/version")).toContain("v1.34.3");
      }
      await expectWhole(bench, ["m1", "m2", "m3"]);
      await bench.verify();
    });
  });
}

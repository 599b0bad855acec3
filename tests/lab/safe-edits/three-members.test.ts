import { eventually } from "../../support/bench";
import { LATE_CRASHING_FLAG, failedUp, ofApiServer } from "../../support/edits";
import { ADDRESS, SERVER, expectWhole, methodOr, openCluster } from "../../support/layouts";
import { expectOrder, predecessorsIn } from "../../support/moves";
import { needing } from "../../support/needs";
import { succeed } from "../../support/project";
import { whileWriting } from "../../support/writer";

const method = methodOr("binary");
const MEMBERS = ["m1", "m2", "m3"];

needing("root")(`edits and restores of three control planes under ${method}`, () => {
  let bench;
  const absent = ["m2", "m3"].map((name) => ADDRESS[name]);
  const standsStill = (address) =>
    eventually(() => bench.on(address, "test ! -e /var/lib/etcd/member; ! pgrep -x etcd"), 60);

  async function expectOneCluster() {
    await Promise.all(absent.map(standsStill));
    await eventually(() => bench.kubectl("create", "configmap", "restored"));
    await succeed(bench.up());
    for (const name of MEMBERS) {
      const list = "kubectl --kubeconfig /etc/kubernetes/super-admin.conf get configmaps -o name";
      const wanted = "configmap/kube-root-ca.crt\nconfigmap/restored";
      await eventually(async () => expect(await bench.on(ADDRESS[name], list)).toBe(wanted));
    }
    await eventually(() => expectWhole(bench, MEMBERS));
  }

  beforeAll(async () => {
    bench = await openCluster(MEMBERS, { method });
    await succeed(bench.up());
    await succeed(bench.slipway("backup", "saved"));
  });
  afterAll(() => bench.close());

  test("the state orders the stages of an install, and a destroy's deletes", async () => {
    for (const name of MEMBERS) {
      const [wipe, prepare, etcd, controlPlane] = ["wipe", "prepare", "etcd", "control-plane"].map(
        (step) => `${name}-${step}`,
      );
      await expectOrder(bench, [
        wipe,
        "teardown",
        "stage",
        prepare,
        etcd,
        "etcd-ready",
        controlPlane,
        "dns",
        "protect",
      ]);
      await expectOrder(bench, [prepare, `${name}-runtime`, "admit", `${name}-node`, "join", "dns"]);
    }
  });

  test("a flag that crashes stops at the first, and the API is hardly away", async () => {
    await whileWriting(
      bench,
      { server: SERVER, what: `${method}: a bad flag on three control planes`, limit: 5 },
      async () => {
        const said = await failedUp(bench, ofApiServer(LATE_CRASHING_FLAG));
        expect(new Set(said.match(/m\d: the change of kube-apiserver/g)).size).toBe(1);
      },
    );
    await succeed(bench.up());
    await expectWhole(bench, MEMBERS);
  });

  test("the state orders programs that serve one host after the other", async () => {
    for (const step of ["etcd", "control-plane", "node"]) {
      const before = await predecessorsIn(bench);
      const steps = MEMBERS.map((name) => `${name}-${step}`);
      expect(steps.map((each) => steps.filter((other) => before(each).has(other)).length).sort()).toEqual([0, 1, 2]);
    }
  });

  test("two members that were off during a restore do not serve the old cluster", async () => {
    await bench.kubectl("create", "configmap", "later");
    await Promise.all(absent.map((address) => bench.machine(address).stop()));
    await succeed(bench.slipway("restore", "saved", "--yes"));
    const since = `@${Math.floor(Date.now() / 1000)}`;
    await Promise.all(absent.map((address) => bench.machine(address).start()));
    for (const address of absent) {
      await standsStill(address);
      const log = await bench.on(address, `journalctl --since ${since} --unit etcd`);
      expect(log).toContain("The cluster was restored without this member");
      expect(log).not.toContain("etcd-version");
    }
    await expectOneCluster();
  });

  test("nor do two that were only cut off", async () => {
    for (const address of absent) await bench.cutOff(address);
    await succeed(bench.slipway("restore", "saved", "--yes"));
    for (const address of absent) await bench.reconnect(address);
    await expectOneCluster();
  });

  test("a control plane that loses its member is pointed at the others first", async () => {
    bench.configure((config) => {
      config["slipway:hosts"].m3.roles = ["control-plane", "worker"];
      config["slipway:hosts"].m1.roles = ["control-plane", "etcd", "worker"];
      config["slipway:hosts"].m2.roles = ["control-plane", "etcd", "worker"];
      return config;
    });
    const server = `https://${ADDRESS.m3}:6443`;
    await whileWriting(bench, { server, what: `${method}: taking etcd off a control plane`, limit: 30 }, () =>
      succeed(bench.up()),
    );
    await eventually(() => expectWhole(bench, ["m1", "m2"]));
  });
});

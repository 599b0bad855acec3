import { eventually } from "../../support/bench";
import { endLeavesAt } from "../../support/certificates";
import { LATE_CRASHING_FLAG, ofApiServer, withEdit } from "../../support/edits";
import { ADDRESS, OLD_VERSIONS, makeHosts, methodOr, openCluster, setHosts } from "../../support/layouts";
import { needing } from "../../support/needs";
import { named, planOf, watchRestarts } from "../../support/plan";
import { refused, succeed } from "../../support/project";

const method = methodOr("binary");
const CONTROL_PLANE = ["m1 kube-apiserver", "m1 kube-controller-manager", "m1 kube-scheduler"];
const onNodes = (...units) => ["m1", "w1"].flatMap((host) => units.map((unit) => `${host} ${unit}`));

needing("root")(`under ${method}, the plan names exactly what restarts`, () => {
  let bench;

  async function expectRestarts(units) {
    const check = await watchRestarts({ m1: bench.machine(ADDRESS.m1), w1: bench.machine(ADDRESS.w1) });
    const plan = await planOf(bench);
    expect(plan.refusal).toBeNull();
    process.stderr.write(`${await succeed(bench.slipway("up", "--yes"))}\n`.replace(/^ *\d+:\d\d .*\n/gm, ""));
    expect(await check(plan)).toEqual([...units].sort());
    return plan;
  }
  const reasonOf = ({ actions }, wanted) => actions.find(({ unit }) => unit === wanted).reason;

  beforeAll(async () => {
    bench = await openCluster(["m1", "w1"], { method, version: OLD_VERSIONS.kubernetes });
    await succeed(bench.slipway("up", "--yes"));
  });
  afterAll(() => bench.close());

  test("for no edit", async () => {
    expect(await planOf(bench)).toMatchObject({ version: 1, outcome: "no-changes", actions: [] });
  });

  test("for a flag", async () => {
    bench.configure({ "slipway:kubernetes": { apiServer: { eventTtl: "2h" } } });
    const plan = await expectRestarts(["m1 kube-apiserver"]);
    expect(reasonOf(plan, "kube-apiserver")).toBe("--event-ttl 1h -> 2h");
    expect(plan.clusters[0].apiStaysUp).toBe(false);
  });

  test("for a kubelet setting", async () => {
    bench.configure({ "slipway:kubernetes": { kubelet: { config: { maxPods: 150 } } } });
    const plan = await expectRestarts(onNodes("kubelet"));
    expect(reasonOf(plan, "kubelet")).toBe("maxPods (not set) -> 150");
    expect(plan.clusters[0].apiStaysUp).toBe(true);
  });

  test("for a new worker", async () => {
    await makeHosts(bench, "w2");
    setHosts(bench, "m1", "w1", "w2");
    expect(named(await expectRestarts([]), "install")).toEqual(["w2"]);
  });

  test("for a removed worker", async () => {
    setHosts(bench, "m1", "w1");
    const plan = await expectRestarts([]);
    expect(["drain", "delete", "wipe"].map((verb) => named(plan, verb))).toEqual([["w2"], ["w2 Node"], ["w2"]]);
    expect(plan.clusters[0].notes.join()).toContain("touches no host");
    await bench.on(ADDRESS.w2, "test ! -e /var/lib/slipway");
  });

  test("for drift, and never quotes what was typed on a host", async () => {
    const scheduler =
      method === "binary" ? "/etc/systemd/system/kube-scheduler.service" : "/etc/kubernetes/scheduler.conf";
    await bench.on(ADDRESS.m1, `echo '# edited' >>${scheduler}; echo '# edited' >>/etc/haproxy/slipway.cfg`);
    await bench.on(
      ADDRESS.w1,
      `systemctl stop flanneld; echo 'token: hunter2' >>/var/lib/kubelet/config.yaml
      chmod 666 /etc/kubernetes/kube-proxy.env; rm /usr/local/bin/ctr`,
    );
    // A static pod is known by the digest of its files, which the repair brings back.
    const ofScheduler = method === "binary" ? ["m1 kube-scheduler"] : [];
    const plan = await expectRestarts([
      ...ofScheduler,
      "m1 slipway-haproxy",
      "m1 slipway-keepalived",
      "w1 flanneld",
      "w1 kubelet",
    ]);
    expect(named(plan, "repair")).toEqual(expect.arrayContaining(["w1 kube-proxy", "w1 runtime"]));
    expect(JSON.stringify(plan)).not.toContain("hunter2");
  });

  test("for a renewal", async () => {
    await endLeavesAt(bench, Date.now() + 3_600_000);
    const plan = await expectRestarts([...CONTROL_PLANE, ...onNodes("flanneld", "kube-proxy")]);
    expect(named(plan, "reload")).toEqual(["m1 etcd"]);
  });

  test("for an upgrade", async () => {
    bench.configure({ "slipway:kubernetes": { version: "1.34.3" } });
    const plan = await expectRestarts([...CONTROL_PLANE, ...onNodes("kubelet", "kube-proxy")]);
    expect(named(plan, "drain")).toEqual(["m1", "w1"]);
    expect(reasonOf(plan, "kubelet")).toBe("1.33.4 -> 1.34.3");
  });

  test("for a rotation", async () => {
    bench.configure({ "slipway:pki": { generation: 2 } });
    await expectRestarts([...CONTROL_PLANE, "m1 etcd", ...onNodes("flanneld", "kubelet", "kube-proxy")]);
    expect(await planOf(bench)).toMatchObject({ outcome: "no-changes", actions: [] });
  });

  test("and a failed step is told in at most 25 lines, with its cause once", async () => {
    const said = await withEdit(bench, ofApiServer(LATE_CRASHING_FLAG), () => refused(bench.slipway("up", "--yes")));
    process.stderr.write(said);
    expect(said.trimEnd().split("\n").length).toBeLessThanOrEqual(25);
    expect(said).toMatch(/^Failed after \S+ at m1: setting up the control plane\.$/m);
    expect(said.match(/HTTP\/2/g)).toHaveLength(1);
    expect(said).toMatch(/was rolled back[^]*The cluster is (not )?healthy now[^]*run slipway up again/);
    await succeed(bench.slipway("up", "--yes"));
    await eventually(() => succeed(bench.slipway("status")));
  });
});

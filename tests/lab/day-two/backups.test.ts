import { readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, report, startTimes } from "../../support/bench";
import { ADDRESS, SERVER, expectWhole, makeHosts, methodOr, openCluster, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { changesIn, refused, succeed } from "../../support/project";
import { whileWriting } from "../../support/writer";

const method = methodOr("kubeadm");
const MEMBERS = ["m1", "m2", "m3"];

needing("root")(`backups, reboots and protection under ${method}`, () => {
  let bench;
  let lastRevision = 1e9;
  const up = () => succeed(bench.up());
  const restore = (file = "good") => bench.slipway("restore", file, "--yes");
  const allStartTimes = () => Promise.all(MEMBERS.map((name) => startTimes(bench.machine(ADDRESS[name]))));
  const loseData = (name) => bench.on(ADDRESS[name], "rm -rf /var/lib/etcd/*; systemctl kill --signal KILL etcd");
  const revision = async () =>
    Number(JSON.parse(await bench.kubectl("get", "--raw", "/api/v1/namespaces")).metadata.resourceVersion);

  async function expectRestored() {
    const secret = await eventually(() => bench.kubectl("get", "secret", "plans", "-o", "jsonpath={.data.plan}"));
    expect(atob(secret)).toBe("attack-at-dawn");
    expect(await bench.kubectl("get", "configmaps", "-o", "name")).not.toContain("later");
    // Each restore must get well past the one before it, although they start from one snapshot.
    const now = await revision();
    expect(now).toBeGreaterThan(lastRevision + 1e6);
    lastRevision = now;
  }

  beforeAll(async () => {
    bench = await openCluster(MEMBERS, { method }, { "slipway:etcd": { backup: { schedule: "*:*:0/10", keep: 2 } } });
    await up();
    await bench.kubectl("create", "secret", "generic", "plans", "--from-literal=plan=attack-at-dawn");
    await succeed(bench.slipway("backup", "good"));
    await bench.kubectl("create", "configmap", "later");
  });
  afterAll(() => bench.close());

  test("snapshots are taken on schedule, and only the newest are kept", async () => {
    const listed = async () => (await bench.on(ADDRESS.m2, "cd /var/backups/slipway; ls scheduled-*.db")).split("\n");
    const [oldest] = await eventually(listed);
    await eventually(async () =>
      expect(await listed()).toEqual([expect.not.stringContaining(oldest), expect.anything()]),
    );
    expect(Date.now() - Date.parse((await statusOf(bench)).lastBackup)).toBeLessThan(60_000);
    expect(await succeed(bench.slipway("status"))).toMatch(/m1 .* Ready +v1.34.3 [^]*The cluster is healthy/);
  });

  test("a damaged backup, or a wrong passphrase, is refused with nothing touched", async () => {
    const before = await allStartTimes();
    const bytes = readFileSync(bench.path("good"));
    expect(bytes.includes("registry") || bytes.includes("PRIVATE KEY")).toBe(false);
    bytes[bytes.length >> 1] ^= 1;
    expect(await refused(restore(bench.write("bad", bytes)))).toContain("it is damaged");
    const wrong = ["--passphrase-file", bench.write("wrong", "wrong")];
    expect(await refused(bench.slipway("restore", "good", "--yes", ...wrong))).toContain("the passphrase is wrong");
    expect(await refused(bench.slipway("restore", "good"))).toContain("Add --yes");
    expect(await allStartTimes()).toEqual(before);
  });

  test("after the state is deleted, adopt and up reinstall nothing", async () => {
    const before = await allStartTimes();
    expect(await refused(bench.slipway("adopt", "good"))).toContain("it has state of its own");
    rmSync(bench.place.path("state/.pulumi"), { recursive: true });
    await succeed(bench.slipway("adopt", "good"));
    expect(changesIn(await up())).toEqual([]);
    await bench.expectNoChanges();
    expect(await allStartTimes()).toEqual(before);
  });

  test("restores after two of three members are lost, and keeps the old data aside", async () => {
    await Promise.all(["m1", "m2"].map(loseData));
    expect(await refused(bench.pulumi("preview"))).toContain("it has no quorum, and there is no data on m1, m2");
    const began = Date.now();
    await succeed(restore());
    report(`a restore took ${Math.round((Date.now() - began) / 1000)} s`);
    await expectRestored();
    expect(await bench.on(ADDRESS.m3, "ls /var/lib/etcd")).toMatch(/^member\nmember\.before-/);
    await eventually(() => expectWhole(bench, MEMBERS));
  });

  test("restores after all three are lost, none of which founds an empty cluster meanwhile", async () => {
    await bench.kubectl("create", "configmap", "later");
    await Promise.all(MEMBERS.map(loseData));
    await sleep(5000);
    expect(await bench.on(ADDRESS.m1, "ls /var/lib/etcd")).toBe("");
    await succeed(restore());
    await expectRestored();
    await bench.verify();
  });

  test("restores one of the hosts' own snapshots onto hosts that were all reinstalled", async () => {
    await sleep(11_000);
    const newest = await bench.on(ADDRESS.m1, "ls /var/backups/slipway/scheduled-*.db | tail -n 1");
    bench.write("snapshot.db", readFileSync(`/proc/${await bench.pidOf(ADDRESS.m1)}/root${newest}`));
    await Promise.all(MEMBERS.map((name) => bench.machine(ADDRESS[name]).remove()));
    await makeHosts(bench, ...MEMBERS);
    expect(await succeed(restore("snapshot.db"))).toContain("Run pulumi up");
    await up();
    await expectRestored();
    await bench.verify();
    await expectWhole(bench, MEMBERS);
  });

  test("reboot takes the hosts in turn while a client writes", async () => {
    const boots = () => Promise.all(MEMBERS.map((name) => bench.pidOf(ADDRESS[name])));
    const before = await boots();
    await whileWriting(bench, { server: SERVER, what: "rebooting three hosts", limit: 5 }, () =>
      succeed(bench.slipway("reboot")),
    );
    expect((await boots()).filter((pid) => before.includes(pid))).toEqual([]);
    expect(await bench.readyNodes()).toEqual(MEMBERS);
  });

  test("protect makes destroy refuse, and a destroy keeps the snapshots", async () => {
    bench.configure({ "slipway:protect": true });
    await up();
    expect(await refused(bench.destroy())).toContain("protect");
    expect((await statusOf(bench)).problems).toEqual([]);
    bench.configure({ "slipway:protect": false });
    await up();
    await succeed(bench.destroy());
    await bench.on(
      ADDRESS.m1,
      "test ! -e /var/lib/etcd -a ! -e /etc/kubernetes; ls /var/backups/slipway/scheduled-*.db",
    );
  });
});

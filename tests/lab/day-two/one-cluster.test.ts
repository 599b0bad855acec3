/** One test of each operation that can lose data, all on one cluster, so that they fit into CI's hour. */
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../support/bench";
import { endLeavesAt } from "../../support/certificates";
import { killAt } from "../../support/killer";
import {
  ADDRESS,
  OLD_VERSIONS,
  SERVER,
  expectWhole,
  makeHosts,
  methodOr,
  openCluster,
  setHosts,
  statusOf,
} from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";
import { whileWriting } from "../../support/writer";

const method = methodOr("binary");
const MEMBERS = ["m2", "m3", "m4"];
const HALF_WAY = [[0.5, 0.5]];
/** The check for a missed restore has read the old cluster's ID, and gets its peers' addresses only once they are restored. */
const HOLD_RESTORE_CHECK = `
  cd /var/lib/slipway
  systemctl stop slipway-after-restore.{timer,service}
  mv etcd-peers etcd-peers.kept && mkfifo etcd-peers
  systemd-run --same-dir bash -c 'exec >etcd-peers; mv etcd-peers.kept etcd-peers
    until compgen -G "/var/lib/etcd/member.before-*" >&2 && etcdctl endpoint health >&2; do sleep 0.1; done; cat etcd-peers'
  systemctl start --no-block slipway-after-restore.{timer,service}
  timeout 30 bash -c 'while [[ -p etcd-peers ]]; do sleep 0.1; done'
`;

needing("root")(`the life of three control planes under ${method}`, () => {
  let bench;
  const losingNoWrite = (what, work) => whileWriting(bench, { server: SERVER, what, limit: 15 }, work);
  const servedCertificate = () =>
    bench.on(ADDRESS.m2, "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null | openssl x509");

  beforeAll(async () => {
    bench = await openCluster(["m1", "m2", "m3"], { method, version: OLD_VERSIONS.kubernetes });
  });
  afterAll(() => bench.close());

  test("an install that is killed converges", async () => {
    await killAt(bench, HALF_WAY);
    await expectWhole(bench, ["m1", "m2", "m3"]);
    await bench.kubectl("create", "secret", "generic", "witness", "--from-literal=word=kept");
  });

  test("a member is swapped, although that run is killed", async () => {
    await makeHosts(bench, "m4");
    setHosts(bench, ...MEMBERS);
    await losingNoWrite("a swap with a kill", () => killAt(bench, HALF_WAY));
    await expectWhole(bench, MEMBERS);
    await bench.on(ADDRESS.m1, "test ! -e /var/lib/slipway");
  });

  test("an upgrade that is killed converges, and renews the leaves that are near their end", async () => {
    const before = await servedCertificate();
    await endLeavesAt(bench, Date.now() + 30 * 86_400_000);
    bench.configure({ "slipway:kubernetes": { version: "1.34.3" } });
    await losingNoWrite("an upgrade and a renewal with a kill", () => killAt(bench, HALF_WAY));
    expect((await statusOf(bench)).hosts.map(({ node }) => node)).toEqual(
      Array(3).fill({ ready: true, version: "v1.34.3" }),
    );
    expect(await servedCertificate()).not.toBe(before);
    await expectWhole(bench, MEMBERS);
  });

  test("writes go on while the holder of the virtual IP is cut off", async () => {
    const held = await Promise.all(MEMBERS.map((name) => bench.on(ADDRESS[name], "ip -br address")));
    const holder = ADDRESS[MEMBERS[held.findIndex((text) => text.includes(`${new URL(SERVER).hostname}/`))]];
    await losingNoWrite("a control plane that is cut off", async () => {
      await bench.cutOff(holder);
      await sleep(8000);
    });
    await bench.reconnect(holder);
    await eventually(async () => expect((await statusOf(bench)).problems).toEqual([]));
  });

  test("a backup brings the cluster back after two members have lost their data", async () => {
    await succeed(bench.slipway("backup", "saved"));
    await bench.kubectl("delete", "secret", "witness");
    await Promise.all(
      ["m2", "m3"].map((name) => bench.on(ADDRESS[name], "rm -rf /var/lib/etcd/*; systemctl kill --signal KILL etcd")),
    );
    expect(await refused(bench.pulumi("preview"))).toContain("it has no quorum");
    await bench.on(ADDRESS.m4, HOLD_RESTORE_CHECK);
    await succeed(bench.slipway("restore", "saved", "--yes"));
    await bench.on(ADDRESS.m4, "systemctl is-active slipway-after-restore.timer");
    expect(atob(await eventually(() => bench.kubectl("get", "secret", "witness", "-o", "jsonpath={.data.word}")))).toBe(
      "kept",
    );
    await eventually(() => expectWhole(bench, MEMBERS));
  });
});

import { join } from "node:path";
import { startTimes } from "../../support/bench";
import { LAST_RELEASE, installLastRelease, installThisRelease } from "../../support/last-release";
import { ADDRESS, openCluster, setHosts } from "../../support/layouts";
import { COMPONENTS, essentialsOf, exportState, importState, move, startWorkload, urnOf } from "../../support/moves";
import { ROOT, needing } from "../../support/needs";
import { changesIn, refused, succeed } from "../../support/project";

const HOSTS = [ADDRESS.m1, ADDRESS.w1];
const APPLICATIONS = {
  "slipway:registry": { password: "a password", persistence: { node: "m1" } },
  "slipway:modules": { directory: join(ROOT, "examples/modules"), install: ["greetings"], namespace: "apps" },
};
const PARENT = { parent: "own:index:Site" };

needing("root")(`components of a cluster on existing hosts that ${LAST_RELEASE} built`, () => {
  let bench, essentials, oldState;
  const essentialsNow = async () => ({
    ...(await essentialsOf(bench, HOSTS)),
    registry: await succeed(bench.pulumi("stack", "output", "registry")),
  });
  const expectAsBefore = async () => expect(await essentialsNow()).toEqual(essentials);
  const slipwaysFiles = () =>
    bench.on(ADDRESS.m1, "cd /var/lib/slipway; ls . scripts; cat steps/* /etc/kubernetes/pki/*.{crt,pub} | sha256sum");

  beforeAll(async () => {
    bench = await openCluster(["m1", "w1"], { method: "binary" }, APPLICATIONS, true);
    bench.configure(await installLastRelease(bench));
    await succeed(bench.up());
    await startWorkload(bench, "w1");
    [essentials, oldState] = [await essentialsNow(), await exportState(bench)];
    installThisRelease(bench);
  });
  afterAll(() => bench.close());

  test("on the old state, a destroy of one wipe is refused", async () => {
    const target = ["--target", await urnOf(bench, "cluster-m1-wipe"), "--target-dependents"];
    const said = await refused(bench.pulumi("destroy", "--yes", "--skip-preview", ...target));
    expect(said).toContain("would delete only a part of it");
    await expectAsBefore();
    await importState(bench, oldState);
  });

  test.each([
    ["ClusterIdentity", PARENT, "ClusterIdentity: it would have a new key"],
    ["PkiAuthority", { suffix: "-2" }, "new keys for pki.ca, pki.etcdCa, pki.frontProxyCa, the service accounts"],
  ])("on the old state, %s with %j is refused before any change", async (component, how, message) => {
    const before = await slipwaysFiles();
    move(bench, [component], how);
    expect(await refused(bench.up())).toContain(message);
    expect(await slipwaysFiles()).toBe(before);
    await importState(bench, oldState);
  });

  test("a parent for all the others, in the first up on the old state, leaves the cluster as it was", async () => {
    move(bench, COMPONENTS, PARENT);
    expect(changesIn(await succeed(bench.up()))).toEqual(
      expect.arrayContaining(["deleted cluster-teardown", "deleted cluster-m1-wipe", "deleted cluster-w1-wipe"]),
    );
    await expectAsBefore();
    await bench.expectNoChanges();
  });

  test("a new name for them restarts nothing, and one for the keys is refused at preview", async () => {
    const before = await Promise.all(HOSTS.map((address) => startTimes(bench.machine(address))));
    move(bench, ["ClusterIdentity"], { suffix: "-2" });
    expect(await refused(bench.pulumi("preview"))).toContain("ClusterIdentity: it would have a new key");
    move(bench, ["PkiAuthority"], PARENT);
    expect(await refused(bench.pulumi("preview"))).toContain("PkiAuthority: it would give the running cluster new");
    move(bench, COMPONENTS, { suffix: "-2" });
    expect(changesIn(await succeed(bench.up()))).toContain("deleted cluster-m1-wipe");
    await expectAsBefore();
    expect(await Promise.all(HOSTS.map((address) => startTimes(bench.machine(address))))).toEqual(before);
  });

  test("--target cannot run a step without the one that comes before it", async () => {
    const before = await slipwaysFiles();
    await bench.on(ADDRESS.m1, "systemctl stop kube-scheduler; echo >>/etc/systemd/system/etcd.service");
    const said = await refused(bench.up("--target", await urnOf(bench, "cluster-2-m1-control-plane")));
    expect(said).toContain("cluster-2-m1-etcd: it failed or was left out");
    expect(await slipwaysFiles()).toBe(before);
  });

  test("a host that leaves in the run that renames them again is wiped, and no other", async () => {
    move(bench, []);
    await bench.kubectl("delete", "pod", "web");
    setHosts(bench, "m1");
    await succeed(bench.up());
    await bench.on(ADDRESS.w1, "test ! -e /var/lib/slipway -a ! -e /var/lib/kubelet");
    expect(await bench.readyNodes()).toEqual(["m1"]);
  });

  test("destroy works on the old state", async () => {
    await importState(bench, oldState);
    await succeed(bench.destroy());
    await bench.on(ADDRESS.m1, "test ! -e /var/lib/slipway -a ! -e /var/lib/etcd");
  });
});

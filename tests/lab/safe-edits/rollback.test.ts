import { eventually, report, startTimes, webPod } from "../../support/bench";
import { failedUp, refusedPreview, rolledBack } from "../../support/edits";
import { ADDRESS, OLD_VERSIONS, expectWhole, methodOr, openCluster, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";

const method = methodOr("binary");
const NODES = ["m1", "w1"];

needing("root")(`programs that fail on a cluster of two nodes under ${method}`, () => {
  let bench;
  const allStartTimes = () => Promise.all(NODES.map((name) => startTimes(bench.machine(ADDRESS[name]))));
  const expectAsBefore = () => eventually(() => expectWhole(bench, ["m1"]));

  /** No more than one node is ever NotReady, and none stays so. */
  async function failedWithNodesReady(edit) {
    const status = `jsonpath={.metadata.name} {.status.conditions[?(@.type=="Ready")].status}{"\\n"}`;
    const watch = bench.launch(["kubectl", "get", "nodes", "--watch", "-o", status]);
    await eventually(() => expect(watch.result.stdout).toContain("m1 True\nw1 True\n"));
    const said = await failedUp(bench, edit);
    await eventually(async () => expect(await bench.readyNodes()).toEqual(NODES));
    expect(watch.child.exitCode).toBeNull();
    watch.child.kill();
    expect(new Set(watch.result.stdout.match(/^\w+(?= (False|Unknown))/gm)).size).toBeLessThan(2);
    return said;
  }

  beforeAll(async () => {
    bench = await openCluster(NODES, { method, version: OLD_VERSIONS.kubernetes, endpoint: {} });
    await succeed(bench.up());
    // The run waits for one pod of CoreDNS, and the start of the other would count as a restart.
    await bench.kubectl("rollout", "status", "deployment/coredns", "--namespace=kube-system");
  });
  afterAll(() => bench.close());

  test("a kubelet that crashes is rolled back on the first node, and the second is not touched", async () => {
    const [, worker] = await allStartTimes();
    const said = await failedWithNodesReady({
      "slipway:kubernetes": { kubelet: { config: { cpuManagerPolicy: "static" } } },
    });
    expect(said).toMatch(rolledBack("kubelet"));
    expect(said).toContain("unable to determine reserved CPU resources");
    expect((await allStartTimes())[1]).toEqual(worker);
    await succeed(bench.up());
    await expectAsBefore();
  });

  test("so is a containerd that does not start with its new settings", async () => {
    const dropIn = "/etc/systemd/system/containerd.service.d";
    await bench.on(
      ADDRESS.m1,
      `mkdir ${dropIn}
      printf '[Service]\\nExecStartPre=/bin/sh -c "! grep broken.example /etc/containerd/config.toml"\\n' >${dropIn}/fault.conf
      systemctl daemon-reload`,
    );
    const registries = { "broken.example": { username: "someone", password: "some password" } };
    expect(await failedWithNodesReady({ "slipway:containerd": { registries } })).toMatch(
      rolledBack("slipway-kernel containerd"),
    );
    await bench.on(ADDRESS.m1, `rm -r ${dropIn}; systemctl daemon-reload`);
    // The worker still holds the edit's staged files, which no program has read.
    const before = await allStartTimes();
    expect(await succeed(bench.up())).toContain("no changes");
    expect(await allStartTimes()).toEqual(before);
    await expectAsBefore();
  });

  // No key of the stack breaks these at will. So the step repairs an edited file, without which the program then fails.
  test.each(["etcd", "slipway-haproxy", "flanneld", "kube-proxy"])("so is %s", async (name) => {
    const unit = `/etc/systemd/system/${name}.service`;
    await bench.on(
      ADDRESS.m1,
      `echo '# edited' >>${unit}
      mkdir ${unit}.d
      printf '[Service]\\nExecStartPre=/bin/grep -q edited ${unit}\\n' >${unit}.d/fault.conf
      systemctl daemon-reload`,
    );
    expect(await failedUp(bench, {})).toMatch(rolledBack(name));
    await bench.on(ADDRESS.m1, `systemctl is-active ${name}; rm -r ${unit}.d; systemctl daemon-reload`);
    await succeed(bench.up());
    expect(await eventually(() => bench.readyNodes())).toEqual(NODES);
  });

  test("so is a CoreDNS whose image is not to be had", async () => {
    const edit = { "slipway:kubernetes": { dns: { version: "1.99.0" } } };
    expect(await failedUp(bench, edit)).toMatch(rolledBack("coredns"));
    await bench.kubectl("rollout", "status", "deployment/coredns", "--namespace=kube-system", "--timeout=60s");
    await succeed(bench.up());
    await expectAsBefore();
  });

  test("no node is pointed at an endpoint that does not answer, and the proxies go last for one that does", async () => {
    const at = (address) => ({ "slipway:kubernetes": { endpoint: { address } } });
    expect(await failedWithNodesReady(at("10.6.0.99"))).toContain("the API does not answer at https://10.6.0.99:6443");
    expect(await bench.readyNodes()).toEqual(NODES);
    bench.configure(at(ADDRESS.m1));
    await succeed(bench.up());
    expect((await allStartTimes()).flat().filter((line) => line.startsWith("haproxy"))).toEqual([]);
    await expectAsBefore();
  });

  test("no package is taken from a repository that another key has signed", async () => {
    const packagesKey = await bench.on(ADDRESS.m1, "cat /etc/apt/trusted.gpg.d/debian-archive-bookworm-stable.asc");
    const needsPackage = {
      "slipway:kubernetes": { kubeProxy: { mode: "nftables" } },
      "slipway:downloads": { packagesKey },
    };
    const said = await failedUp(bench, needsPackage);
    expect(said).toMatch(/NO_PUBKEY[^]*cannot install/);
    await succeed(bench.up());
  });

  test("a pod with no controller is named by a preview that would drain it, and by reboot", async () => {
    await succeed(bench.apply(webPod("lonely", { nodeName: "w1" })));
    const named = "w1: this would delete pods that no controller makes again: default/lonely";
    expect(await refusedPreview(bench, { "slipway:kubernetes": { version: "1.34.3" } })).toContain(named);
    expect(await refused(bench.slipway("reboot", "w1"))).toContain(named);
  });

  test("with a kubelet in a crash loop status fails every time, and up fails with the cause", async () => {
    const file = "/var/lib/kubelet/cpu_manager_state";
    await bench.on(ADDRESS.w1, `echo '{bad' >${file}; systemctl restart kubelet`);
    await eventually(() => bench.on(ADDRESS.w1, "(($(systemctl show -p NRestarts --value kubelet) > 0))"));
    const runs = Number(process.env.SLIPWAY_STATUS_RUNS ?? 4);
    for (let run = 0; run < runs; run++)
      expect((await statusOf(bench)).problems.join()).toContain("w1: kubelet.service");
    report(`status failed ${runs} times of ${runs}`);
    expect(await refused(bench.up())).toContain("could not restore state from checkpoint");
    await bench.on(ADDRESS.w1, `rm ${file}`);
    await succeed(bench.up());
    await expectAsBefore();
  });

  test("an etcd that is out of space stops a run, is named by status, and can be backed up and restored", async () => {
    const login = "--cert /etc/etcd/pki/member.crt --key /etc/etcd/pki/member.key --cacert /etc/etcd/pki/ca.crt";
    const id = `$(etcdctl ${login} endpoint status --write-out fields | awk '$1 == "\\"MemberID\\"" { print $3 }')`;
    const alarm = `{\\"action\\":\\"ACTIVATE\\",\\"alarm\\":\\"NOSPACE\\",\\"memberID\\":\\"${id}\\"}`;
    await bench.on(ADDRESS.m1, `curl -sSf ${login} -d "${alarm}" https://127.0.0.1:2379/v3/maintenance/alarm`);
    const upgrade = { "slipway:kubernetes": { version: "1.34.3" } };
    expect(await refusedPreview(bench, upgrade)).toMatch(/it has the alarm NOSPACE.*slipway etcd defragment/);
    expect((await statusOf(bench)).problems.join()).toContain("NOSPACE");
    await succeed(bench.slipway("backup", "full"));
    await succeed(bench.slipway("restore", "full", "--yes"));
    await expectAsBefore();
  });

  test("a snapshot is scheduled with no key for it, and the destroy leaves no unit", async () => {
    await bench.on(ADDRESS.m1, "systemctl is-active slipway-snapshot.timer; systemctl start slipway-snapshot.service");
    await bench.on(ADDRESS.m1, "ls /var/backups/slipway/scheduled-*.db");
    await succeed(bench.destroy());
    expect((await bench.survey(ADDRESS.m1)).filter((line) => /slipway-|lib\/slipway/.test(line))).toEqual([]);
  });
});

import { eventually, report, startTimes, webPod } from "../../support/bench";
import { CRASHING_FLAGS, failedUp, ofApiServer, refusedPreview, withEdit } from "../../support/edits";
import { ADDRESS, OLD_VERSIONS, expectWhole, methodOr, openCluster, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { changesIn, refused, succeed } from "../../support/project";
import { whileWriting } from "../../support/writer";

const method = methodOr("binary");
const NODES = ["m1", "w1"];
const server = `https://${ADDRESS.m1}:6443`;
const rolledBack = (programs) =>
  new RegExp(`the change of ${programs}[\\w -]* was rolled back, and the old settings serve again`);

needing("root")(`edits that fail on a cluster of one control plane under ${method}`, () => {
  let bench;
  const allStartTimes = () => Promise.all(NODES.map((name) => startTimes(bench.machine(ADDRESS[name]))));
  const isReady = () => bench.kubectl("get", "--raw", "/readyz");
  const expectAsBefore = () => eventually(() => expectWhole(bench, ["m1"]));

  beforeAll(async () => {
    bench = await openCluster(NODES, { method, version: OLD_VERSIONS.kubernetes, endpoint: {} });
    await succeed(bench.up());
  });
  afterAll(() => bench.close());

  test("a missing file and a misspelt mode are refused at preview", async () => {
    expect(await refusedPreview(bench, ofApiServer({ "audit-policy-file": "/missing" }))).toContain(
      "m1: it has no file /missing, which slipway:kubernetes.apiServer.extraArgs.audit-policy-file names",
    );
    expect(await refusedPreview(bench, ofApiServer({ "authorization-mode": "Nod" }))).toContain("Node");
  });

  test.each(CRASHING_FLAGS)("%j is rolled back, and the API serves when up has failed", async (flags) => {
    await whileWriting(bench, { server, what: `${method}: ${Object.keys(flags)}`, limit: 30 }, async () => {
      expect(await failedUp(bench, ofApiServer(flags))).toMatch(rolledBack("kube-apiserver"));
      await isReady();
    });
  });

  test("so is an upgrade with such a flag, and after the revert nothing restarts", async () => {
    const edit = ofApiServer(CRASHING_FLAGS[0]);
    edit["slipway:kubernetes"].version = "1.34.3";
    expect(await failedUp(bench, edit)).toMatch(rolledBack("kube-apiserver"));
    expect(await bench.kubectl("get", "--raw", "/version")).toContain(OLD_VERSIONS.kubernetes);
    await eventually(async () => expect((await statusOf(bench)).problems).toEqual([]));
    const before = await allStartTimes();
    await succeed(bench.up());
    expect(await allStartTimes()).toEqual(before);
    await bench.expectNoChanges();
  });

  test("a controller manager that fails only once it leads is rolled back", async () => {
    const edit = { "slipway:kubernetes": { controllerManager: { extraArgs: { "root-ca-file": "/etc/passwd" } } } };
    expect(await failedUp(bench, edit)).toMatch(rolledBack("kube-controller-manager"));
    await succeed(bench.up());
    await expectAsBefore();
  });

  test("a host whose step is killed in the middle goes back by itself", async () => {
    await withEdit(bench, ofApiServer(CRASHING_FLAGS[0]), async () => {
      const up = bench.up();
      const file = method === "binary" ? "/etc/systemd/system/kube-apiserver.service" : "/etc/kubernetes/manifests/*";
      await bench.on(
        ADDRESS.m1,
        `until grep -qs /etc/passwd ${file}; do sleep 0.2; done
        sleep 2
        pkill -KILL -f '^(sshd: root|bash .*/control-plane.sh)'`,
      );
      expect(await refused(up)).not.toContain("was rolled back");
    });
    await eventually(() => bench.on(ADDRESS.m1, "test ! -e /var/lib/slipway/trials/control-plane"));
    await eventually(isReady, 30);
    expect(changesIn(await succeed(bench.up()))).not.toContain("updated cluster-m1-control-plane");
    expect(await bench.on(ADDRESS.m1, "find /etc/systemd -name 'slipway-rollback*'")).toBe("");
  });

  test("a kubelet that crashes is rolled back on the first node, and the second is not touched", async () => {
    const [, worker] = await allStartTimes();
    const said = await failedUp(bench, {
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
    expect(await failedUp(bench, { "slipway:containerd": { registries } })).toMatch(
      rolledBack("slipway-kernel containerd"),
    );
    await bench.on(ADDRESS.m1, `rm -r ${dropIn}; systemctl daemon-reload`);
    await expectAsBefore();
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
    expect(await failedUp(bench, at("10.6.0.99"))).toContain("the API does not answer at https://10.6.0.99:6443");
    expect(await bench.readyNodes()).toEqual(NODES);
    bench.configure(at(ADDRESS.m1));
    await succeed(bench.up());
    expect((await allStartTimes()).flat().filter((line) => line.startsWith("haproxy"))).toEqual([]);
    await expectAsBefore();
  });

  test("tokens of the old issuer stay valid under a new one", async () => {
    const token = () => bench.kubectl("create", "token", "default");
    const before = await token();
    bench.configure(ofApiServer({ "service-account-issuer": "https://issuer.example.com" }));
    await succeed(bench.up());
    const after = await token();
    expect(JSON.parse(Buffer.from(after.split(".")[1], "base64url")).iss).toBe("https://issuer.example.com");
    for (const each of [before, after]) {
      const curl = `curl -sfk -H 'Authorization: Bearer ${each}' ${server}/apis`;
      expect(await bench.on(ADDRESS.w1, curl)).toContain("APIGroupList");
    }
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
    expect(await refusedPreview(bench, upgrade)).toMatch(/it has the alarm NOSPACE.*alarm disarm/);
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

import { mkdirSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/bench";
import { refusedPreview } from "../../support/edits";
import { ADDRESS, methodOr, statusOf } from "../../support/layouts";
import { ROOT, needing } from "../../support/needs";
import { openPlainCluster } from "../../support/operators";
import { SLIPWAY, refused, succeed } from "../../support/project";
import { HOST_SECRETS, expectNoSecrets, textUnder } from "../../support/secrets";

const method = methodOr("kubeadm");
const [QUOTA, PASSWORD] = [24 * 2 ** 20, "the registry's password"];
const aside = (path, text) => [`cp -p ${path} /root/aside; echo '${text}' >${path}`, `cp -p /root/aside ${path}`];
const dropping = (rule) => [`iptables -I INPUT ${rule} -j DROP`, `iptables -D INPUT ${rule} -j DROP`];
const around = ([plant, mend], then) => [`${plant}; ${then}`, `${mend}; ${then}`];

/** Each has its host, the scripts that plant and mend it, and what `status` must say of it. */
const FAULTS = [
  [
    "a kubelet's broken configuration",
    "w1",
    around(aside("/var/lib/kubelet/config.yaml", "kind: ["), "systemctl restart kubelet"),
    /- w1: kubelet.service .*\n +Likely cause: .*failed to load kubelet config file.*\n +Next: slipway logs w1 kubelet/i,
  ],
  [
    "a kube-proxy that was stopped",
    "w1",
    ["systemctl stop kube-proxy", "systemctl start kube-proxy"],
    /- w1: kube-proxy.service is not running\n +Likely cause: it was stopped at .*\n +Next: .*slipway up/,
  ],
  [
    "a scheduler's broken kubeconfig",
    "m2",
    around(aside("/etc/kubernetes/scheduler.conf", "clusters: 3"), "pkill -x kube-scheduler || true"),
    /- m2: its kube-scheduler does not answer\n +Likely cause: .*scheduler.conf.*\n +Next: slipway logs m2 kube-scheduler/,
  ],
  [
    "an etcd member's missing key",
    "m3",
    around(
      ["mv /etc/etcd/pki/member.key /root", "mv /root/member.key /etc/etcd/pki"],
      "systemctl restart --no-block etcd",
    ),
    /- m3: its etcd member .* not healthy\n +Likely cause: .*member.key: no such file/,
  ],
  [
    "a kubelet's blocked port",
    "w1",
    dropping("-p tcp --dport 10250"),
    /- w1: its port 10250\/tcp is blocked from m1, so logs, exec/,
  ],
  [
    "a blocked VXLAN port",
    "w1",
    dropping("-p udp --dport 8472"),
    /- w1: its port 8472\/udp is blocked from m1, so pods cannot reach/,
  ],
  [
    "a blocked port between etcd's members",
    "m2",
    dropping(`-p tcp --dport 2380 -s ${ADDRESS.m3} --syn`),
    /- m2: its port 2380\/tcp is blocked from m3/,
  ],
  [
    "a worker that cannot reach the API",
    "w1",
    [`iptables -I OUTPUT -p tcp --dport 6443 -j REJECT`, `iptables -D OUTPUT -p tcp --dport 6443 -j REJECT`],
    /- m1: its port 6443\/tcp is blocked from w1/,
  ],
];

needing("root")(`seeing what is wrong under ${method}`, () => {
  let bench;
  const on = (name, script) => bench.on(ADDRESS[name], script);
  const expectHealthy = () => eventually(async () => expect((await statusOf(bench)).problems).toEqual([]), 330);
  const expectStatus = (message) =>
    eventually(async () => expect(await refused(bench.slipway("status"))).toMatch(message), 60);

  beforeAll(async () => {
    bench = await openPlainCluster(
      ["m1", "m2", "m3", "w1"],
      { method },
      {
        "slipway:etcd": { extraArgs: { "quota-backend-bytes": QUOTA } },
        "slipway:containerd": { registries: { "registry.example.com": { username: "deploy", password: PASSWORD } } },
        "slipway:hosts": { w1: { address: ADDRESS.w1, roles: "worker", dataDir: "/srv/data" } },
      },
    );
    await on("w1", "mkdir -p /srv/data; mount -t tmpfs -o size=3g none /srv/data");
    await succeed(bench.up());
    await expectHealthy();
  });
  afterAll(() => bench.close());

  test("crictl and etcdctl need no flags, and slipway knows its version", async () => {
    expect(await on("w1", "crictl info 2>&1 >/dev/null; crictl version")).toMatch(
      /^Version.*\nRuntimeName: +containerd/,
    );
    expect(await succeed(bench.slipway("ssh", "m2", "etcdctl endpoint health --cluster 2>&1"))).toMatch(
      /( is healthy[^]*){3}/,
    );
    expect(await succeed(bench.slipway("--version"))).toBe(
      JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version,
    );
  });

  test.each(FAULTS)("status names the host and the cause of %s", async (_, host, [plant, mend], message) => {
    await on(host, plant);
    try {
      await expectStatus(message);
    } finally {
      await on(host, mend);
    }
    await expectHealthy();
  });

  test("status names a full disk, and a host that is away", async () => {
    await on("w1", "mount -o remount,size=1g /srv/data");
    await expectStatus(/- w1: \/srv\/data has \d+ MiB free\n +Next: Free at least/);
    await on("w1", "mount -o remount,size=3g /srv/data");
    await bench.cutOff(ADDRESS.w1);
    await expectStatus(/- w1: .*\n +Next: Check that it is up/);
    await bench.reconnect(ADDRESS.w1);
    await expectHealthy();
  });

  test("status names the alarm of a full etcd, and slipway etcd brings it back", async () => {
    const fill =
      "head -c 700000 /dev/urandom | base64 >/root/value; for i in {1..60}; do etcdctl put /filler </root/value || break; done";
    await on("m1", fill);
    await expectStatus(/- etcd: it has the alarm NOSPACE.*\n +Next: Run slipway etcd defragment/);
    expect(await succeed(bench.slipway("etcd"))).toMatch(/^m1 +\S+ +(leader|follower) .* 24.0 MiB +NOSPACE$/m);
    expect(await refusedPreview(bench, {})).toContain("slipway etcd defragment");
    const said = await succeed(bench.slipway("etcd", "defragment"));
    expect(said.match(/Defragmenting m\d/g)).toHaveLength(3);
    expect(said.match(/^m\d .* \d\.\d MiB +\d\.\d MiB +24.0 MiB +-$/gm)).toHaveLength(3);
    await bench.kubectl("create", "configmap", "written");
    await expectHealthy();
  });

  test("logs reads a unit's or a static pod's, and follows until it is stopped", async () => {
    expect(
      (await succeed(bench.slipway("logs", "w1", "kubelet", "-n", "5"))).match(/kubelet\[\d+\]|systemd\[1\]/g),
    ).toHaveLength(5);
    expect(await succeed(bench.slipway("logs", "M1", "apiserver", "-n", "5000"))).toContain("Serving securely on");
    expect(await succeed(bench.slipway("logs", "w1", "-n", "5000"))).toMatch(/containerd\[[^]*flanneld\[/);
    expect(await refused(bench.slipway("logs", "w1", "kublet"))).toContain("w1: it does not run kublet. Write kubelet");

    const { child, result } = bench.launch(["node", SLIPWAY, "logs", "m3", "kube-scheduler", "-f", "-n", "1"]);
    await eventually(() => expect(result.stdout).toContain("\n"));
    await on("m3", "sleep 2; pkill -x kube-scheduler");
    await eventually(() => expect(result.stdout).toContain("Starting Kubernetes Scheduler"));
    child.kill();
    await eventually(() => on("m3", "! pgrep -x 'tail|journalctl'"), 20);
  });

  test("the report has the logs and the status, and no key, token or password, even of those that were logged", async () => {
    const secrets = [
      ...(await on("m1", HOST_SECRETS)).split("\n"),
      PASSWORD,
      await bench.kubectl("create", "token", "default"),
    ];
    const leak = `cat /etc/kubernetes/bootstrap-kubelet.conf /etc/kubernetes/kube-proxy.conf /etc/containerd/config.toml; echo ${secrets.at(-1)}; echo leaked`;
    await on(
      "w1",
      `mkdir /etc/systemd/system/kube-proxy.service.d; echo '${leak}' >/root/leak
      printf '[Service]\\nExecStartPre=/bin/bash /root/leak\\n' >/etc/systemd/system/kube-proxy.service.d/leak.conf
      systemctl daemon-reload; systemctl restart kube-proxy`,
    );
    secrets.push(...(await on("w1", "sed -nE 's/^ *(token|client-key-data): //p' /etc/kubernetes/*.conf")).split("\n"));
    await succeed(bench.slipway("report", "report.tar.gz"));
    mkdirSync(bench.path("unpacked"));
    await succeed(bench.run(["tar", "-xzf", "report.tar.gz", "-C", "unpacked", "--strip-components=1"]));
    expect(readdirSync(bench.path("unpacked/hosts/m1"))).toEqual(
      expect.arrayContaining(["etcd.log", "kube-apiserver.log", "pods.txt", "inspection.json"]),
    );
    expect(readFileSync(bench.path("unpacked/hosts/w1/kube-proxy.log"), "utf8")).toMatch(/token: \[secret\][^]*leaked/);
    expect(JSON.parse(readFileSync(bench.path("unpacked/status.json"), "utf8")).hosts).toHaveLength(4);
    expectNoSecrets(textUnder(bench.path("unpacked")), secrets);
  });
});

import { existsSync, readFileSync } from "node:fs";
import { Bench, eventually } from "../../support/bench";
import { killAt, killWhen } from "../../support/killer";
import { BALANCER, KUBEADM_VERSIONS, buildKubeadmCluster } from "../../support/kubeadm";
import { ADDRESS, entryOf, expectWhole, makeHosts } from "../../support/layouts";
import { needing } from "../../support/needs";
import { configOf, refused, succeed } from "../../support/project";
import { workload } from "../../support/workload";
import { whileWriting } from "../../support/writer";

const SERVER = `https://${BALANCER}:6443`;
const MEMBERS = ["m1", "m2", "m3"];

/** What a user does with a cluster of these hosts, and what it held before. */
function movingIn(names) {
  const site = {};
  beforeAll(async () => {
    const bench = (site.bench = await Bench.open([KUBEADM_VERSIONS]));
    await buildKubeadmCluster(bench, names);
    await succeed(bench.apply(...workload()));
    await bench.kubectl("rollout", "status", "deployment/web");
    await bench.kubectl("create", "secret", "generic", "plans", "--from-literal=plan=attack-at-dawn");
    site.token = await bench.kubectl("create", "token", "default", "--duration=24h");
    site.containers = await site.running();
  });
  afterAll(() => site.bench.close());
  return Object.assign(site, {
    files: () =>
      Promise.all(
        names.map((name) =>
          site.bench.on(ADDRESS[name], "find /etc /usr/local /usr/bin /opt -type f -exec cksum {} + | sort -k3"),
        ),
      ),
    read: () => site.bench.slipway("import", ADDRESS.m1, "--key", site.bench.place.path("key")),
    async imported() {
      await succeed(site.read());
      site.bench.stackFile = "Pulumi.prod.yaml";
      const { "slipway:downloads": downloads, "slipway:containerd": containerd } = site.bench.accessTo(BALANCER);
      site.bench.configure({ "slipway:downloads": downloads, "slipway:containerd": containerd });
    },
    running: () =>
      site.bench.kubectl(
        ...["get", "pods", "--all-namespaces", "--selector=app in (web,own-network)", "--output"],
        'jsonpath={range .items[*]}{.metadata.name} {.status.containerStatuses[*].containerID} {.status.containerStatuses[*].state.running}{"\\n"}{end}',
      ),
    async expectKept() {
      const { bench, token } = site;
      expect(atob(await bench.kubectl("get", "secret", "plans", "-o", "jsonpath={.data.plan}"))).toBe("attack-at-dawn");
      const anonymous = ["--kubeconfig=/dev/null", "--insecure-skip-tls-verify", `--server=${SERVER}`];
      expect(await bench.kubectl(...anonymous, `--token=${token}`, "auth", "whoami")).toContain(
        "system:serviceaccount:default:default",
      );
      await eventually(() => bench.on(ADDRESS.m1, `curl -sfm2 ${ADDRESS.m1}:30080/hostname`));
    },
  });
}

needing("root")("three control planes and a worker that kubeadm built", () => {
  const site = movingIn([...MEMBERS, "w1"]);

  test("a stack file of one's own is pointed to import, in one line", async () => {
    const { bench } = site;
    const hosts = Object.fromEntries([...MEMBERS, "w1"].map((name) => [name, entryOf(name)]));
    await bench.stack("own", bench.accessTo(BALANCER), {
      "slipway:hosts": hosts,
      "slipway:kubernetes": { version: "1.33.4" },
    });
    const said = await refused(bench.pulumi("preview"));
    expect(said).toContain(`slipway import ${ADDRESS.m1}`);
    expect(said).not.toMatch(/in use|Stop /);
  });

  test("import changes nothing, and leaves no key in the clear", async () => {
    const before = await site.files();
    await site.imported();
    expect(await site.files()).toEqual(before);
    expect(readFileSync(site.bench.path("Pulumi.prod.yaml"), "utf8")).not.toMatch(/PRIVATE KEY|aescbc/);
    expect(configOf(site.bench.path("Pulumi.prod.yaml"))).toMatchObject({
      "slipway:hosts": { m1: { roles: ["control-plane", "etcd"] }, w1: { address: ADDRESS.w1, roles: ["worker"] } },
      "slipway:kubernetes": { version: "1.33.4", cni: "none", endpoint: { address: BALANCER } },
      "slipway:etcd": { version: "3.5.36" },
    });
    expect(await site.bench.slipway("plan")).toMatchObject({
      code: 2,
      said: expect.stringMatching(/m1, then m2, then m3 +take over .*\n +w1 +take over/),
    });
  });

  test("a host on which the takeover fails goes back to kubeadm's files", async () => {
    const { bench } = site;
    const manifests = () => bench.on(ADDRESS.m1, "cksum /etc/kubernetes/manifests/* /var/lib/kubelet/config.yaml");
    const before = await manifests();
    await bench.on(
      ADDRESS.m1,
      "mkdir /etc/systemd/system/etcd.service.d; printf '[Service]\\nExecStartPre=/bin/false\\n' >/etc/systemd/system/etcd.service.d/broken.conf",
    );
    expect(await refused(bench.up())).toContain("m1: its takeover failed, and it has kubeadm's files again");
    await bench.on(ADDRESS.m1, "rm -r /etc/systemd/system/etcd.service.d");
    expect(await manifests()).toBe(before);
    await eventually(() => bench.on(ADDRESS.m1, "curl -sfk https://127.0.0.1:6443/readyz"), 180);
  });

  test("it is taken over while a client writes, and no workload restarts", async () => {
    const { bench } = site;
    await whileWriting(bench, { server: SERVER, what: "taking over four hosts", limit: 5 }, () => succeed(bench.up()));
    expect(await site.running()).toBe(site.containers);
    await site.expectKept();
    await expectWhole(bench, MEMBERS);
    await bench.verify();
    expect(await bench.on(ADDRESS.m2, "ps -C kube-apiserver -o args=")).toContain(
      "--default-not-ready-toleration-seconds=123",
    );
    expect(await bench.kubectl("get", "node", "w1", "-o", "jsonpath={.status.capacity.pods}")).toBe("99");
    expect(await bench.kubectl("get", "daemonsets", "--namespace=kube-system", "-o", "name")).toBe(
      "daemonset.apps/own-network",
    );
    await bench.on(ADDRESS.m1, "ls /var/backups/slipway/before-takeover-*.db");
    expect(await refused(bench.destroy())).toMatch(/protect/);
  });

  test("it then takes a new worker, an upgrade, and a backup and restore", async () => {
    const { bench } = site;
    await makeHosts(bench, "w2");
    bench.configure({ "slipway:hosts": { w2: entryOf("w2") } });
    await succeed(bench.up());
    await eventually(async () => expect(await bench.readyNodes()).toContain("w2"));

    bench.configure({ "slipway:kubernetes": { version: "1.34.3" }, "slipway:etcd": { version: "3.6.17" } });
    await whileWriting(bench, { server: SERVER, what: "upgrading it", limit: 5 }, () => succeed(bench.up()));
    expect(await bench.kubectl("get", "nodes", "-o", "jsonpath={..kubeletVersion}")).toBe(
      Array(5).fill("v1.34.3").join(" "),
    );

    await succeed(bench.slipway("backup", "good"));
    await bench.kubectl("delete", "secret", "plans");
    await succeed(bench.slipway("restore", "good", "--yes"));
    await eventually(site.expectKept);
    await expectWhole(bench, MEMBERS);
  });
});

needing("root")("one control plane and a worker that kubeadm built", () => {
  const site = movingIn(["m1", "w1"]);

  test("what cannot be taken over is listed whole, and nothing changes", async () => {
    const { bench } = site;
    // The kubelet would soon report containerd again.
    await bench.on(ADDRESS.w1, "systemctl kill --signal STOP --kill-whom main kubelet");
    const status = { status: { nodeInfo: { containerRuntimeVersion: "cri-o://1.33.0" } } };
    await bench.kubectl("patch", "node", "w1", "--subresource=status", "--patch", JSON.stringify(status));
    await bench.on(ADDRESS.m1, "mv /etc/kubernetes/pki/ca.key /root");
    const before = await site.files();
    const said = await refused(site.read());
    expect(await site.files()).toEqual(before);
    await bench.on(ADDRESS.m1, "mv /root/ca.key /etc/kubernetes/pki");
    await bench.on(ADDRESS.w1, "systemctl kill --signal CONT --kill-whom main kubelet");
    expect(said).toContain("w1: its runtime is cri-o://1.33.0");
    expect(said).toContain("m1: it has no /etc/kubernetes/pki/ca.key");
    expect(existsSync(bench.path("Pulumi.prod.yaml"))).toBe(false);
  });

  test("a takeover that is killed again and again converges", async () => {
    const { bench } = site;
    await eventually(site.imported);
    const when = (name, condition, then = "") =>
      bench.on(ADDRESS[name], `until ${condition}; do ((SECONDS < 400)); sleep 0.1; done; ${then}`);
    for (const unit of ["etcd", "kube-proxy"]) {
      // The host's own scripts die too, as when its SSH server is killed, so it must go back by itself.
      const killScripts = "pkill -KILL -f '^bash /var/lib/slipway/scripts/'";
      await killWhen(bench, when("m1", `systemctl is-active --quiet ${unit}`, killScripts));
      await when("m1", "[[ ! -e /var/lib/slipway/trials/take-over ]] && curl -sfk https://127.0.0.1:6443/readyz");
      await bench.on(ADDRESS.m1, `ls /etc/kubernetes/manifests/etcd.yaml; ! systemctl is-active ${unit}`);
    }
    await killWhen(bench, when("w1", "[[ -e /var/lib/slipway/taking-over ]]"));
    await killAt(bench, [
      [0.5, 0.8],
      [0.5, 0.6],
    ]);
    expect(await site.running()).toBe(site.containers);
    await site.expectKept();
    await expectWhole(bench, ["m1"]);
  });
});

import { existsSync, readFileSync, rmSync } from "node:fs";
import { parse, parseAllDocuments } from "yaml";
import { CACHE, cached } from "../../../core/supply/cache";
import { run } from "../../../core/supply/run";
import { mirrorSettings } from "../../../lab/mirror";
import { eventually } from "../../support/bench";
import { needing, shared } from "../../support/needs";
import { BASTION, DOMAIN, poweredOn, startWorld, withCoreOs } from "../../support/openshift";
import { ADMIN_TOKEN, INGRESS, looseCrd, objectOf } from "../../support/openshift/control-plane";
import { bootGuest } from "../../support/openshift/qemu";
import { configOf, refused, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";
import { GIB } from "../../support/proxmox/double";
import { expectNoSecrets, textUnder } from "../../support/secrets";

const INFRA = "node-role.kubernetes.io/infra";
const TAINT = { key: INFRA, value: "reserved", effect: "NoSchedule" };
const MONITORING = ["-n", "openshift-monitoring", "configmap/cluster-monitoring-config"];
const HOSTS = {
  bootstrap: 10,
  "master-1": 21,
  "master-2": 22,
  "master-3": 23,
  "worker-1": 31,
  "worker-2": 32,
  "infra-1": 41,
  "infra-2": 42,
  "infra-3": 43,
};
const addressOf = (name) => `192.168.101.${HOSTS[name]}`;
const macOf = (name) => `02:53:c0:a8:65:${HOSTS[name].toString(16).padStart(2, "0")}`;

needing("root", "../shared")("openshift-proxmox.yaml", () => {
  let bench, pve, first;
  const onBastion = (script) => bench.on(BASTION, script);
  const get = async (...words) => JSON.parse(await bench.kubectl("get", ...words, "-o", "json"));
  const outputs = async () =>
    JSON.parse(await succeed(bench.run(["pulumi", "stack", "output", "--json", "--show-secrets"])));
  const ignitionSums = () => onBastion("cd /var/www/slipway/private; sha256sum master.ign worker.ign");
  const statusOf = (path, from) =>
    succeed(
      bench.run([
        "curl",
        "-so",
        "/dev/null",
        "-w",
        "%{http_code}",
        "--interface",
        from,
        `http://${BASTION}:8080${path}`,
      ]),
    );
  const answerOn = async (port, from) => {
    const script = `require("net").connect({ host: "${BASTION}", port: ${port}, localAddress: "${from}" }).on("error", () => {}).pipe(process.stdout)`;
    return (await succeed(bench.run(["node", "-e", script]))).split(".")[0];
  };

  async function ask(name, user, node, signer, names = undefined) {
    const line = `openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null -subj /O=system:nodes/CN=system:node:${node}`;
    const request = btoa(
      await succeed(bench.run([...line.split(" "), ...(names ? ["-addext", `subjectAltName=${names}`] : [])])),
    );
    const spec = {
      request,
      signerName: `kubernetes.io/${signer}`,
      usages: ["digital signature", names ? "server auth" : "client auth"],
    };
    const input = JSON.stringify(objectOf("certificates.k8s.io/v1", "CertificateSigningRequest", name, { spec }));
    await succeed(bench.run(["kubectl", "create", "-f", "-", `--as=${user}`, "--as-group=system:nodes"], { input }));
  }

  async function expectBootstrapGone() {
    expect(await onBastion("cat /etc/haproxy/slipway.cfg")).not.toContain(addressOf("bootstrap"));
    expect(
      await onBastion("find /var/www /var/lib/slipway -name bootstrap.ign -o -name '.openshift_install_state*'"),
    ).toBe("");
    expect(pve.named("bootstrap")).toMatchObject({ status: "stopped", config: { onboot: 0 } });
    await eventually(async () => expect(await answerOn(22623, addressOf("worker-1"))).toMatch(/^master-/));
    for (const name of Object.keys(HOSTS)) {
      expect(await statusOf(`/mac/${macOf(name).replaceAll(":", "-")}`, addressOf(name))).toMatch(/^40[34]$/);
    }
  }

  beforeAll(async () => {
    ({ bench, pve } = await openProxmox(true));
    Object.assign(pve, {
      power: withCoreOs(bench, pve.power),
      nodes: { pve: { status: "online", maxcpu: 32, maxmem: 256 * GIB } },
    });
    pve.stores["local-lvm"].avail = 4000 * GIB;
    const config = configOf(shared("stacks/good/openshift-proxmox.yaml"));
    await startWorld(bench, config["slipway:openshift"]);
    await bench.stack("openshift", config, {
      "slipway:machines": STACK["slipway:machines"],
      "slipway:downloads": mirrorSettings("http://192.168.101.1:8800")["slipway:downloads"],
    });
    const theirs = "# ours\nprometheusK8s:\n  retention: 30d\n  tolerations: [{ key: theirs, operator: Exists }]\n";
    await succeed(
      bench.apply(
        objectOf(
          "v1",
          "ConfigMap",
          "cluster-monitoring-config",
          { data: { "config.yaml": theirs } },
          "openshift-monitoring",
        ),
      ),
    );
  });
  afterAll(() => bench.close());

  test("a preview makes nothing, and up boots the bootstrap machine and the masters, but no worker", async () => {
    const preview = await succeed(bench.pulumi("preview"));
    expect(preview).toContain("cluster-router create");
    expect(preview).toMatch(/Plan for openshift: no restarts, .*10 hosts installed, .*10 VMs made\./);
    expect(pve.writes).toEqual([]);
    bench.write("hold", "");
    first = bench.launch(["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"], { detached: true });
    const waiting = eventually(() => expect(first.result.said).toContain("cluster-bootstrap creating"), 300);
    await Promise.race([waiting, succeed(first.done)]);
    expect(poweredOn(bench)).toEqual(["bootstrap", "master-1", "master-2", "master-3"]);
    const [config, scheduler] = parseAllDocuments(
      atob(
        JSON.parse(readFileSync(bench.path(`bootstrap.${DOMAIN}.ign`), "utf8")).storage.files[0].contents.source.split(
          ",",
        )[1],
      ),
    ).map((document) => document.toJS());
    expect(config.networking.machineNetwork).toEqual([{ cidr: "192.168.101.0/24" }]);
    expect(scheduler.spec.mastersSchedulable).toBe(false);
  });

  test("dig resolves every record both ways", async () => {
    const dig = (question) => onBastion(`dig +short @${BASTION} ${question}`);
    for (const name of Object.keys(HOSTS)) {
      expect(await dig(`${name}.${DOMAIN}`)).toBe(addressOf(name));
      expect(await dig(`-x ${addressOf(name)}`)).toBe(`${name}.${DOMAIN}.`);
    }
    for (const name of ["api", "api-int", "bastion", "console.apps"])
      expect(await dig(`${name}.${DOMAIN}`)).toBe(BASTION);
    expect((await dig(`-x ${BASTION}`)).split("\n").sort()).toEqual(
      ["api-int", "api", "bastion"].map((name) => `${name}.${DOMAIN}.`),
    );
    expect(await dig(`etcd-0.${DOMAIN}`)).toBe("");
  });

  test("QEMU guests fetch their own script and kernel under BIOS and UEFI, and a stranger gets nothing", async () => {
    const stranger = await bootGuest(bench, "bios", "02:53:00:00:00:99");
    for (const [firmware, name] of [
      ["bios", "master-1"],
      ["uefi", "worker-1"],
    ]) {
      const guest = await bootGuest(bench, firmware, macOf(name));
      await eventually(async () => {
        const log = await onBastion("cat /var/www/slipway/logs/access");
        for (const path of [`mac/${macOf(name).replaceAll(":", "-")}`, "coreos/kernel"]) {
          expect(log + guest.said).toContain(`${addressOf(name)} "GET /${path} HTTP/1.1" 200`);
        }
      }, 180);
      guest.stop();
      expect(await onBastion(`cat /var/www/slipway/public/mac/${macOf(name).replaceAll(":", "-")}`)).toContain(
        `/live/${name}-`,
      );
    }
    await eventually(() => expect(stranger.said).toMatch(/No configuration methods\s+succeeded/));
    stranger.stop();
    await succeed(bench.run(["ip", "neighbour", "flush", "all"]));
    await onBastion("ip neighbour flush all");
  });

  test("an Ignition file goes only to its own machine, and only once", async () => {
    const paths = (await onBastion("grep -o '^Alias \\S*' /etc/slipway/httpd.conf | cut -d' ' -f2")).split("\n");
    expect(paths).toHaveLength(9);
    for (const path of paths) expect(await statusOf(path, addressOf("bootstrap"))).toBe("403");
    expect(await answerOn(22623, "192.168.101.1")).toBe("");
    await eventually(async () => expect(await answerOn(22623, addressOf("bootstrap"))).toBe("bootstrap"));
  });

  test("a run that is killed while it waits resumes with the same Ignition files, unless they have expired", async () => {
    const before = await ignitionSums();
    process.kill(-first.child.pid, "SIGKILL");
    await first.done;
    await succeed(bench.pulumi("cancel", "--yes"));
    await onBastion("touch -d '25 hours ago' /var/lib/slipway/install/settings.json");
    expect(await refused(bench.pulumi("preview"))).toMatch(/25 hours old and have expired. Run pulumi destroy/);
    await onBastion("touch -d '13 hours ago' /var/lib/slipway/install/settings.json");

    const [worker, bootstrapper] = [
      `worker-1.${DOMAIN}`,
      "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper",
    ];
    await ask("foreign", bootstrapper, `intruder.${DOMAIN}`, "kube-apiserver-client-kubelet");
    await ask(
      "greedy",
      `system:node:${worker}`,
      worker,
      "kubelet-serving",
      `DNS:${worker},IP:${addressOf("worker-1")},IP:${BASTION}`,
    );
    await ask(
      "impostor",
      `system:node:worker-2.${DOMAIN}`,
      worker,
      "kubelet-serving",
      `DNS:${worker},IP:${addressOf("worker-1")}`,
    );
    rmSync(bench.path("hold"));
    await succeed(bench.up());
    expect(await ignitionSums()).toBe(before);
    expect(await outputs()).toMatchObject({
      consoleUrl: `https://console-openshift-console.apps.${DOMAIN}`,
      kubeadminPassword: await onBastion("cat /var/lib/slipway/install/auth/kubeadmin-password"),
      kubeconfig: expect.stringContaining(`server: https://api.${DOMAIN}:6443`),
    });
    await bench.expectNoChanges();
  });

  test("both rounds of the expected nodes are approved, and the others stay pending and are reported", async () => {
    const { items } = await get("csr");
    expect(items.filter(({ status }) => status.conditions?.[0].reason === "SlipwayInventory")).toHaveLength(10);
    expect(items.filter(({ status }) => !status.conditions).map(({ metadata }) => metadata.name)).toEqual([
      "foreign",
      "greedy",
      "impostor",
    ]);
    expect(bench.transcript).toMatch(/foreign stays pending: its subject .*intruder.* is no node/);
    expect(bench.transcript).toContain(`greedy stays pending: it also asks for ["ip:${BASTION}"]`);
    expect(bench.transcript).toContain('impostor stays pending: it comes from "system:node:worker-2');
  });

  test("Ignition's own validator takes the live system's config", async () => {
    const folder = await cached(`${CACHE}/ignition`, async (target) => {
      await run([
        "bash",
        "-ec",
        'mkdir "$0"; cd "$0"; apt-get -qq update || true; apt-get download ignition; dpkg-deb -x ./*.deb .',
        target,
      ]);
    });
    const validator = (await run(["find", folder, "-type", "f", "-name", "ignition-validate"])).trim();
    await run([validator, bench.path(`worker-1.${DOMAIN}.live`)]);
    await expect(run([validator, bench.write("broken.ign", '{"ignition":{"version":"9.0.0"}}')])).rejects.toThrow();
  });

  test("HAProxy carries all four ports, to the infra nodes' routers, and bootstrap is gone", async () => {
    expect(await onBastion("oc --kubeconfig /etc/slipway/kubeconfig get --raw /readyz")).toBe("ok");
    for (const port of [80, 443])
      await eventually(async () => expect(await answerOn(port, "192.168.101.1")).toMatch(/^infra-/));
    await expectBootstrapGone();
  });

  test("4.20 has its selectors and tolerations, the user's own settings stay, and the taints came last", async () => {
    const placement = { nodeSelector: { [INFRA]: "" }, tolerations: [TAINT] };
    expect((await get(...INGRESS)).spec).toMatchObject({
      replicas: 2,
      nodePlacement: { ...placement, nodeSelector: { matchLabels: { [INFRA]: "" } } },
    });
    expect((await get("configs.imageregistry.operator.openshift.io/cluster")).spec).toMatchObject({
      ...placement,
      managementState: "Removed",
    });
    const text = (await get(...MONITORING)).data["config.yaml"];
    expect(text).toContain("# ours");
    expect(parse(text)).toMatchObject({
      metricsServer: placement,
      monitoringPlugin: placement,
      prometheusK8s: { retention: "30d", tolerations: [{ key: "theirs", operator: "Exists" }, TAINT] },
    });
    expect(text).not.toMatch(/grafana|k8sPrometheusAdapter/);
    expect((await get("node", `infra-1.${DOMAIN}`)).spec.taints).toEqual([TAINT]);
    expect(await bench.kubectl("get", "nodes", "-l", "node-role.kubernetes.io/app", "-o", "name")).toBe(
      `node/worker-1.${DOMAIN}\nnode/worker-2.${DOMAIN}`,
    );
    expect((await get("scheduler/cluster")).spec.defaultNodeSelector).toBeUndefined();
    expect(existsSync(bench.path("tainted-early"))).toBe(false);
  });

  test("a rebuilt bastion loses nothing, and one worker takes another's place in the same run", async () => {
    const [sums, before] = [await ignitionSums(), await outputs()];
    await pve.erase(pve.named("bastion"));
    bench.configure({ "slipway:hosts": { worker: { count: 3, skip: [2] } } });
    expect(await succeed(bench.up())).toMatch(/worker-3 +install[^]*worker-2 +drain[^]*! *\d+ +worker-2 +DELETE VM/);
    expect(await ignitionSums()).toBe(sums);
    expect(await outputs()).toMatchObject({
      kubeconfig: before.kubeconfig,
      kubeadminPassword: before.kubeadminPassword,
    });
    expect((await bench.readyNodes()).filter((name) => name.startsWith("worker"))).toEqual([
      `worker-1.${DOMAIN}`,
      `worker-3.${DOMAIN}`,
    ]);
    expect(pve.named("worker-2")).toBeUndefined();
    await expectBootstrapGone();
    await bench.expectNoChanges();
  });

  test("a changed version is refused", async () => {
    bench.configure({ "slipway:openshift": { version: "4.20.3" } });
    expect(await refused(bench.up())).toContain(
      "it is 4.20.3, but the cluster runs 4.20.2. Write 4.20.2, and change it only after oc adm upgrade has ended",
    );
  });

  test("no secret is in plain state or in any output, and destroy removes every VM", async () => {
    const { kubeadminPassword } = await outputs();
    expectNoSecrets(textUnder(bench.place.path("state")) + bench.transcript + first.result.said, [
      kubeadminPassword,
      ADMIN_TOKEN,
      "aWQ6cGFzcwo=",
    ]);
    await succeed(bench.destroy());
    expect(pve.vms.size).toBe(0);
  });

  test("the migration works alone, on an external cluster of 4.8 with logging", async () => {
    await bench.kubectl(
      "patch",
      "clusterversion/version",
      "--type=merge",
      "-p",
      '{"status":{"desired":{"version":"4.8.57"}}}',
    );
    await bench.kubectl("delete", ...MONITORING);
    await succeed(bench.apply(looseCrd("logging.openshift.io", "ClusterLogging", "Namespaced")));
    const spec = { logStore: { type: "elasticsearch", elasticsearch: { nodeCount: 3 } } };
    await eventually(() =>
      succeed(
        bench.apply(objectOf("logging.openshift.io/v1", "ClusterLogging", "instance", { spec }, "openshift-logging")),
      ),
    );
    await bench.stack("alone", {
      "slipway:externalCluster": { kubeconfig: "admin.conf" },
      "slipway:infra": { nodes: [1, 2, 3].map((number) => `infra-${number}.${DOMAIN}`), defaultNodeSelector: true },
    });
    await succeed(bench.up());
    const keys = Object.keys(parse((await get(...MONITORING)).data["config.yaml"]));
    expect(keys.filter((key) => /grafana|Adapter|metricsServer|Plugin/.test(key))).toEqual([
      "grafana",
      "k8sPrometheusAdapter",
    ]);
    expect((await get("-n", "openshift-logging", "clusterlogging/instance")).spec).toEqual({
      logStore: {
        type: "elasticsearch",
        elasticsearch: { nodeCount: 3, nodeSelector: { [INFRA]: "" }, tolerations: [TAINT] },
      },
    });
    expect((await get("scheduler/cluster")).spec).toMatchObject({
      mastersSchedulable: false,
      defaultNodeSelector: "node-role.kubernetes.io/app=",
    });
    await bench.expectNoChanges();
    await succeed(bench.destroy());
    expect((await get("scheduler/cluster")).spec.defaultNodeSelector).toBeUndefined();
  });
});

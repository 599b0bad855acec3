import { readFileSync } from "node:fs";
import { versionsOf } from "../../../core/config/versions";
import { plainCluster } from "../../../lab/supply/versions";
import { Bench, eventually, startTimes, webPod } from "../../support/bench";
import { needing, shared } from "../../support/needs";
import { SLIPWAY, changesIn, configOf, refused, succeed } from "../../support/project";

const HOSTS = { "k8s-master": "172.16.203.133", "k8s-node01": "172.16.203.134", "k8s-node02": "172.16.203.135" };
const [MASTER, NODE1, NODE2] = Object.values(HOSTS);
const ETCDCTL = "etcdctl --cacert /etc/etcd/pki/ca.crt --cert /etc/etcd/pki/member.crt --key /etc/etcd/pki/member.key";

needing("root", "../shared")("binary-three-nodes.yaml on hosts that exist before the stack", () => {
  let bench, layers, pristine;
  const onAll = (work) => Promise.all(Object.values(HOSTS).map(work));

  beforeAll(async () => {
    // The mirror below serves every default add-on, and cannot fetch one from inside the lab.
    bench = await Bench.open([versionsOf(plainCluster())]);
    await bench.makeHosts(HOSTS);
    const account = await succeed(bench.slipway("init-node", "--user", "ops", "--key", bench.place.path("key.pub")));
    await onAll(async (address) => {
      await bench.on(address, account);
      await bench.install(address, "curl ca-certificates iproute2 iptables haproxy openssl");
    });
    await bench.serve(["ssh-agent", "-D", "-a", bench.path("agent")]);
    bench.env.SSH_AUTH_SOCK = bench.path("agent");
    await succeed(bench.run(["ssh-add", bench.place.path("key")]));
    const mirror = await bench.serve(["node", SLIPWAY, "lab", "mirror", "--listen", "172.16.203.1:8800"]);
    layers = [configOf(shared("stacks/good/binary-three-nodes.yaml")), JSON.parse(mirror)];
    await bench.stack("first", ...layers);
    pristine = await onAll((address) => bench.survey(address));
  });
  afterAll(() => bench.close());

  test("a port in use is refused with the host and its holder", async () => {
    await bench.on(NODE1, "systemd-run --unit squatter /usr/sbin/sshd -D -p 10250 -o PidFile=none; sleep 1");
    const said = await refused(bench.up());
    await bench.on(NODE1, "systemctl stop squatter");
    expect(said).toContain("k8s-node01: port 10250/tcp is in use by sshd, and kubelet needs it");
    expect(await onAll((address) => bench.survey(address))).toEqual(pristine);
  });

  test("a wrong checksum fails with the host and the file, which is not installed", async () => {
    bench.configure({
      "slipway:downloads": { checksums: { "runc.amd64": "0".repeat(64), "runc.arm64": "0".repeat(64) } },
    });
    expect(await refused(bench.up())).toMatch(/slipway: k8s-\w+: runc.a\w+ has the checksum [\da-f]{64}, not 0{64}/);
    await bench.on(MASTER, "test ! -e /usr/local/bin/runc");
  });

  test("installs once the cause is gone", async () => {
    await bench.stack("first", ...layers);
    await succeed(bench.up());
    expect(await bench.readyNodes()).toEqual(Object.keys(HOSTS));
    const { resources } = JSON.parse(await succeed(bench.pulumi("stack", "export"))).deployment;
    expect(resources.map(({ outputs }) => outputs?.stderr).filter((said) => /slipway: /.test(said))).toEqual([]);
    await bench.on(MASTER, "! systemctl is-active slipway-joiners");
    await bench.verify();
    await bench.expectNoChanges();
  });

  test("NodePort 20001 serves", async () => {
    const spec = {
      type: "NodePort",
      selector: { app: "web" },
      ports: [{ port: 80, targetPort: 8080, nodePort: 20001 }],
    };
    await succeed(bench.apply(webPod("web"), { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec }));
    for (const address of Object.values(HOSTS)) {
      await eventually(async () => expect(await bench.on(MASTER, `curl -sm3 ${address}:20001/hostname`)).toBe("web"));
    }
  });

  test("a quota refuses a pod", async () => {
    await bench.kubectl("create", "quota", "one-pod", "--hard=pods=1");
    await eventually(async () =>
      expect(await refused(bench.apply(webPod("second")))).toContain("exceeded quota: one-pod"),
    );
  });

  test("the audit log grows, and a Secret is ciphertext in etcd", async () => {
    await bench.kubectl("create", "secret", "generic", "plans", "--from-literal=plan=attack-at-dawn");
    const log = await bench.on(MASTER, 'grep \'"name":"plans"\' /var/lib/Kubernetes/log');
    expect(log).toContain('"verb":"create"');
    const stored = await bench.on(
      NODE1,
      `${ETCDCTL} --endpoints https://127.0.0.1:2379 get /registry/secrets/default/plans`,
    );
    expect(stored).toContain("k8s:enc:secretbox:v1");
    expect(stored + log).not.toContain("attack-at-dawn");
  });

  test("nothing answers without a certificate", async () => {
    const status = (url) => bench.on(NODE1, `curl -skm3 -o /dev/null -w '%{http_code}' ${url} || true`);
    expect(await status(`http://${MASTER}:8080/api`)).toBe("000");
    expect(await status(`https://${MASTER}:2379/version`)).toBe("000");
    expect(await status(`https://${MASTER}:6443/api/v1/secrets`)).toBe("403");
    expect(await status(`https://${MASTER}:10250/pods`)).toBe("401");
  });

  test("a serving request is approved only if it matches the inventory", async () => {
    const ask = async (name, node, names) => {
      const subject = `-subj /O=system:nodes/CN=system:node:${node} -addext subjectAltName=${names}`;
      const request = await bench.on(
        NODE1,
        `openssl req -new -newkey ed25519 -nodes -keyout /dev/null ${subject} | base64 -w0`,
      );
      const spec = {
        request,
        signerName: "kubernetes.io/kubelet-serving",
        usages: ["digital signature", "server auth"],
      };
      const input = JSON.stringify({
        apiVersion: "certificates.k8s.io/v1",
        kind: "CertificateSigningRequest",
        metadata: { name },
        spec,
      });
      await succeed(
        bench.run(
          [
            "kubectl",
            "create",
            "-f",
            "-",
            "--as=system:node:k8s-node01",
            "--as-group=system:nodes",
            "--validate=false",
          ],
          { input },
        ),
      );
    };
    await ask("own", "k8s-node01", `DNS:k8s-node01,IP:${NODE1}`);
    await ask("extra", "k8s-node01", `DNS:k8s-node01,IP:${NODE1},IP:${MASTER}`);
    await ask("neighbour", "k8s-node01", `DNS:k8s-node02,IP:${NODE2}`);
    await bench.on(MASTER, "systemctl start slipway-approve");
    const list = await bench.kubectl("get", "csr", "own", "extra", "neighbour", "--no-headers");
    expect(list.match(/Approved|Pending/g)).toEqual(["Approved", "Pending", "Pending"]);
  });

  test("labels and taints follow the stack file, and others' stay", async () => {
    const node = async () => JSON.parse(await bench.kubectl("get", "node", "k8s-node02", "-o", "json"));
    await bench.kubectl("taint", "node", "k8s-node02", "theirs:PreferNoSchedule");
    bench.configure({ "slipway:hosts": { "k8s-node02": { labels: { rack: "no" }, taints: ["gpu=true:NoSchedule"] } } });
    expect(changesIn(await succeed(bench.up()))).toEqual(["updated cluster-admit"]);
    expect((await node()).metadata.labels.rack).toBe("no");
    expect((await node()).spec.taints.map(({ key }) => key).sort()).toEqual(["gpu", "theirs"]);
    await bench.stack("first", ...layers);
    await succeed(bench.up());
    expect((await node()).metadata.labels.rack).toBeUndefined();
    expect((await node()).spec.taints.map(({ key }) => key)).toEqual(["theirs"]);
  });

  test("a second stack is refused these hosts, and its destroy leaves the cluster whole", async () => {
    const before = await onAll((address) => startTimes(bench.machine(address)));
    await bench.stack("second", ...layers);
    const said = await refused(bench.up());
    for (const [name, address] of Object.entries(HOSTS))
      expect(said).toContain(`${name}: ${address} belongs to another cluster`);
    await succeed(bench.destroy());
    await bench.stack("first", ...layers);
    expect(await onAll((address) => startTimes(bench.machine(address)))).toEqual(before);
    await bench.expectNoChanges();
  });

  test("destroy leaves nothing, and a host that was away is reported and can be reset", async () => {
    await bench.on(NODE2, "systemctl stop ssh");
    await succeed(bench.destroy());
    await bench.on(NODE2, "systemctl start ssh");
    const [, line] = /k8s-node02 was not wiped: .* run: slipway (.*)/.exec(
      readFileSync(bench.path("slipway-unwiped.txt"), "utf8"),
    );
    expect(await refused(bench.slipway("reset", "k8s-node02", "--cluster", "someone-else"))).toContain(
      "Nothing was touched",
    );
    await succeed(bench.slipway(...line.split(" ")));
    expect(await onAll((address) => bench.survey(address))).toEqual(pristine);
  });

  test("a leaving control plane that is wiped already need not stand down, but any other must be ours", async () => {
    const route = { host: MASTER, port: 22, user: "root", privateKey: readFileSync(bench.place.path("key"), "utf8") };
    const stopControlPlanes = (settings) => {
      const waves = [[[{ host: "gone", script: "stop-control-plane", settings }]]];
      const input = JSON.stringify({ clusterId: "0123456789ab", routes: { gone: route }, waves });
      return bench.run(["node", SLIPWAY, "internal", "errand"], { input });
    };
    await succeed(stopControlPlanes({ leaving: "yes" }));
    expect(await refused(stopControlPlanes({}))).toContain("Slipway has not claimed it");
    expect(await bench.survey(MASTER)).toEqual(pristine[0]);
  });

  test("the same hosts install again", async () => {
    await succeed(bench.up());
    await bench.verify();
  });
});

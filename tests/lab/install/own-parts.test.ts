import { X509Certificate } from "node:crypto";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { registries } from "../../../lab/supply/registries";
import { stockOf } from "../../../lab/supply/stock";
import { upstream } from "../../../core/supply/upstream";
import { Bench, startTimes } from "../../support/bench";
import { needing } from "../../support/needs";
import { attempt, refused, succeed } from "../../support/project";

const NODE = "10.7.0.11";
const OUTSIDE = "10.7.0.5";
const PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kubelet"];

needing("root")("a cluster made of the user's own parts", () => {
  let bench;

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.makeHosts({ node: NODE, outside: OUTSIDE });
    await bench.install(OUTSIDE, "haproxy openssl curl");
    await bench.on(
      OUTSIDE,
      `cd /root; new() { openssl req -x509 -newkey rsa:2048 -nodes -days 400 "$@" 2>/dev/null; }
      new -subj /CN=company-ca -keyout ca.key -out ca.crt
      new -subj /CN=company-etcd -keyout etcd-ca.key -out etcd-ca.crt
      new -subj /CN=etcd -keyout etcd.key -out etcd.crt -CA etcd-ca.crt -CAkey etcd-ca.key -addext subjectAltName=IP:${OUTSIDE}
      curl -sL http://10.7.0.1:8700/github.com/etcd-io/etcd/releases/download/v3.6.17/etcd-v3.6.17-linux-$(dpkg --print-architecture).tar.gz |
        tar -xz --strip-components 1
      systemd-run --same-dir ./etcd --{listen,advertise}-client-urls=https://${OUTSIDE}:2379 \\
        --cert-file etcd.crt --key-file etcd.key --trusted-ca-file etcd-ca.crt --client-cert-auth
      printf 'global\\n maxconn 100\\nlisten api\\n bind :443\\n server node ${NODE}:6443\\n' >/etc/haproxy/haproxy.cfg
      systemctl restart haproxy`,
    );
    for (const name of ["ca.crt", "ca.key", "etcd-ca.crt", "etcd.crt", "etcd.key"]) {
      bench.write(name, `\uFEFF${(await bench.on(OUTSIDE, `cat /root/${name}`)).replaceAll("\n", "\r\n")}`);
    }
    mkdirSync(bench.path("build"));
    const folder = await registries.programs("kubernetes", "1.34.3");
    for (const name of PROGRAMS) copyFileSync(join(folder, name), bench.path("build", name));
    appendFileSync(bench.path("build/kubelet"), "our own build");
    await bench.stack("own", bench.accessTo(NODE), {
      "slipway:hosts": {
        node: { address: NODE, roles: ["control-plane", "worker"], kubelet: { config: { maxPods: 42 } } },
      },
      "slipway:kubernetes": {
        version: "1.34.3",
        cni: "none",
        kubeProxy: { mode: "none" },
        endpoint: { address: OUTSIDE, port: 443, hostname: "API.example.com" },
      },
      "slipway:etcd": {
        external: { endpoints: `https://${OUTSIDE}:2379`, ca: "etcd-ca.crt", cert: "etcd.crt", key: "etcd.key" },
      },
      "slipway:pki": { ca: { cert: "ca.crt", key: "ca.key" } },
      "slipway:downloads": { binaries: "build" },
    });
  });
  afterAll(() => bench.close());

  const kubectl = (...words) =>
    bench.kubectl("--server", `https://${OUTSIDE}`, "--tls-server-name", "api.example.com", ...words);

  test("builds on their CA, etcd, balancer and binaries, and leaves the network to them", async () => {
    await succeed(bench.up());
    await bench.expectNoChanges();
    expect(await succeed(bench.pulumi("stack", "output", "apiEndpoint"))).toBe("https://api.example.com:443");
    const { status } = JSON.parse(await kubectl("get", "node", "node", "-o", "json"));
    expect(status.capacity.pods).toBe("42");
    expect(status.conditions.find(({ type }) => type === "Ready").message).toContain("cni plugin not initialized");
    const served = await bench.on(NODE, "cat /var/lib/kubelet/pki/kubelet-server-current.pem");
    expect(new X509Certificate(served).issuer).toBe("CN=company-ca");
    expect(await bench.on(NODE, "tail -c 13 /usr/local/bin/kubelet")).toBe("our own build");
    expect(await bench.on(NODE, "ps -e -o comm=")).not.toMatch(/etcd|haproxy|flannel|kube-proxy/);
  });

  test("a setting that cannot change is refused with its old value", async () => {
    bench.configure({ "slipway:kubernetes": { serviceSubnet: "10.100.0.0/16" } });
    expect(await refused(bench.pulumi("preview"))).toContain("the cluster was built with 10.96.0.0/12");
    bench.configure({ "slipway:kubernetes": { serviceSubnet: "10.96.0.0/12" } });
  });

  test("a flag that the program does not know fails before anything stops", async () => {
    const before = await startTimes(bench.machine(NODE));
    bench.configure({ "slipway:kubernetes": { apiServer: { extraArgs: { "no-such-flag": 1 } } } });
    expect(await refused(bench.up())).toMatch(/slipway: node: kube-apiserver refuses .*unknown flag: --no-such-flag/);
    expect(await startTimes(bench.machine(NODE))).toEqual(before);
    bench.configure({ "slipway:kubernetes": { apiServer: null } });
  });

  test("a value that stops the API server fails with its log, and taking it back repairs the host", async () => {
    bench.configure({ "slipway:kubernetes": { apiServer: { extraArgs: { "audit-log-format": "nonsense" } } } });
    expect(await refused(bench.up())).toMatch(/invalid audit log format nonsense[^]*slipway: node: /);
    expect(
      JSON.parse(await succeed(bench.run(["pulumi", "stack", "output", "record", "--show-secrets"]))).founded,
    ).toBe(true);
    bench.configure({ "slipway:kubernetes": { apiServer: null } });
    await succeed(bench.up());
    await kubectl("get", "nodes");
  });

  test("the lab's upstream source unpacks files of upstream's form, and refuses a damaged one", async () => {
    const fromMirror = async (url) => readFileSync(join(stockOf("registries"), url.replace("https://", "")));
    const folder = await upstream(fromMirror, bench.path("upstream")).programs("etcd", "3.6.17");
    expect(await succeed(attempt([join(folder, "etcdctl"), "version"]))).toContain("3.6.17");
    const damaged = async (url) => Buffer.concat([await fromMirror(url), Buffer.from("\n")]);
    await expect(upstream(damaged, bench.path("upstream")).programs("runc", "1.4.5")).rejects.toThrow("checksum");
  });
});

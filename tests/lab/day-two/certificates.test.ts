import { X509Certificate } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "../../../core/inspect/shell";
import { eventually } from "../../support/bench";
import { endLeavesAt } from "../../support/certificates";
import { ADDRESS, SERVER, expectWhole, methodOr, openCluster, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { changesIn, refused, succeed } from "../../support/project";
import { HOST_SECRETS, expectNoSecrets, textUnder } from "../../support/secrets";
import { workload } from "../../support/workload";
import { whileWriting } from "../../support/writer";

const method = methodOr("binary");
const MEMBERS = ["m1", "m2", "m3"];
const NODES = [...MEMBERS, "w1"];

needing("root")(`certificates under ${method}`, () => {
  let bench;
  const up = () => succeed(bench.up());
  const certificateAt = async (name, path) => new X509Certificate(await bench.on(ADDRESS[name], `cat ${path}`));

  beforeAll(async () => {
    bench = await openCluster(NODES, { method });
    await up();
  });
  afterAll(() => bench.close());

  test("raising the generation rotates every CA while a client writes", async () => {
    const old = bench.write("old-kubeconfig", await bench.kubectl("config", "view", "--raw"));
    const secrets = (await bench.on(ADDRESS.m1, HOST_SECRETS)).split("\n");
    const pods = async () => (await bench.kubectl("get", "pods", "--all-namespaces", "-o", "name")).split("\n");
    await succeed(bench.apply(...workload()));
    await bench.kubectl("rollout", "status", "deployment/web");
    const before = await pods();
    bench.configure({ "slipway:pki": { generation: 2 } });
    await whileWriting(bench, { server: SERVER, what: "rotating the CAs", limit: 5, loginOf: ADDRESS.m1 }, up);

    expect(before).toHaveLength(4);
    expect(await pods()).toEqual(before.map(() => expect.not.stringMatching(before.join("|"))));
    expect(await refused(bench.run(["kubectl", "--kubeconfig", old, "get", "nodes"]))).toContain("unknown authority");
    const unverified = ["kubectl", "--kubeconfig", old, "--insecure-skip-tls-verify", "get", "--raw", "/api"];
    expect(await refused(bench.run(unverified))).toMatch(/Unauthorized|logged in/);
    for (const path of [
      "/etc/kubernetes/pki/ca.crt",
      "/etc/kubernetes/pki/front-proxy-ca.crt",
      "/etc/etcd/pki/ca.crt",
    ]) {
      expect(await bench.on(ADDRESS.m3, `grep -c BEGIN ${path}`)).toBe("1");
      expect((await certificateAt("m3", path)).subject).toMatch(/-g2$/);
    }
    expect((await certificateAt("w1", "/var/lib/kubelet/pki/kubelet-client-current.pem")).issuer).toBe(
      "CN=kubernetes-g2",
    );
    await bench.verify();
    await expectWhole(bench, MEMBERS);
    expectNoSecrets(bench.transcript + textUnder(bench.place.path("state")), secrets);

    bench.configure({ "slipway:pki": { generation: 1 } });
    expect(await refused(bench.pulumi("preview"))).toContain("the cluster has CAs of generation 2");
    bench.configure({ "slipway:pki": { generation: 2 } });
  });

  test("any up renews the leaves that are near their end", async () => {
    const before = await certificateAt("m2", "/etc/kubernetes/pki/apiserver.crt");
    await endLeavesAt(bench, Date.now() + 30 * 86_400_000);
    await whileWriting(bench, { server: SERVER, what: "renewing every leaf", limit: 5 }, async () => {
      expect(changesIn(await up())).toContain("replaced cluster-m2-apiserver");
    });
    const served = await bench.on(ADDRESS.m2, "openssl s_client -connect 127.0.0.1:6443 </dev/null 2>/dev/null");
    expect(Date.parse(new X509Certificate(served).validTo)).toBeGreaterThan(Date.parse(before.validTo));
  });

  test("a kubelet gets a new serving certificate between runs", async () => {
    const path = "/var/lib/kubelet/pki/kubelet-server-current.pem";
    await bench.on(ADDRESS.w1, `rm ${path}; systemctl restart kubelet`);
    await eventually(() => bench.kubectl("get", "--raw", "/api/v1/nodes/w1/proxy/healthz"), 120);
  });

  test("up recovers a cluster whose certificates have all expired", async () => {
    const { authorities } = JSON.parse(
      await succeed(bench.run(["pulumi", "stack", "output", "vault", "--show-secrets"])),
    ).keys;
    const end = Date.now() + 20_000;
    const script = (ca, paths) =>
      `node ${__dirname}/../../support/shorten.js ${end} ${quote(JSON.stringify(ca))} ${paths}`;
    for (const name of NODES) {
      const root = `/proc/${await bench.pidOf(ADDRESS[name])}/root`;
      await bench.on(ADDRESS[name], "systemctl stop kubelet");
      const kubelet = await bench.on(ADDRESS[name], "realpath /var/lib/kubelet/pki/*-current.pem");
      const paths = [
        ...kubelet.split("\n"),
        "/etc/kubernetes/*.conf",
        "/etc/kubernetes/pki/*.crt",
        "/etc/etcd/pki/member.crt",
      ];
      await succeed(
        bench.run([
          "bash",
          "-O",
          "nullglob",
          "-c",
          script(Object.values(authorities), paths.map((path) => root + path).join(" ")),
        ]),
      );
    }
    await endLeavesAt(bench, end);
    await sleep(Math.max(0, end + 1000 - Date.now()));
    // Open connections outlive their certificates, and a power cut ends them.
    await Promise.all(NODES.map((name) => bench.machine(ADDRESS[name]).stop()));
    await Promise.all(NODES.map((name) => bench.machine(ADDRESS[name]).start()));
    const { problems } = await statusOf(bench);
    expect(problems).toEqual(
      expect.arrayContaining([
        "m1: /etc/etcd/pki/member.crt has expired",
        "m2: /etc/kubernetes/pki/apiserver.crt has expired",
        "w1: /var/lib/kubelet/pki/kubelet-client-current.pem has expired",
        "no API server answers",
      ]),
    );
    await up();
    await bench.verify();
    await expectWhole(bench, MEMBERS);
  });
});

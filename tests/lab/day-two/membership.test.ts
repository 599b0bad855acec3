import { eventually, startTimes, webPod } from "../../support/bench";
import {
  ADDRESS,
  SERVER,
  entryOf,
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

needing("root")(`membership under ${method}`, () => {
  let bench;
  const up = () => succeed(bench.up());
  const planned = (what, work) => whileWriting(bench, { server: SERVER, what, limit: 5 }, work);

  beforeAll(async () => {
    bench = await openCluster(["m1"], { method });
    await up();
  });
  afterAll(() => bench.close());

  test("the last control plane cannot be swapped in one run", async () => {
    await makeHosts(bench, "m2", "m3", "w1");
    setHosts(bench, "m2");
    expect(await refused(bench.pulumi("preview"))).toContain(
      "this would remove m1, and so every member that has its data",
    );
  });

  test("grows from one control plane to three, after a snapshot", async () => {
    setHosts(bench, "m1", "m2", "m3");
    await planned("growing to three", up);
    await expectWhole(bench, ["m1", "m2", "m3"]);
    expect(await bench.on(ADDRESS.m1, "ls /var/backups/slipway")).toMatch(/^before-change-\w+\.db$/);
  });

  test("adds a worker, and restarts nothing elsewhere", async () => {
    const programs = async () =>
      (await startTimes(bench.machine(ADDRESS.m1))).filter((line) => !line.startsWith("coredns"));
    const before = await programs();
    setHosts(bench, "m1", "m2", "m3", "w1");
    await planned("adding a worker", up);
    expect(await bench.readyNodes()).toContain("w1");
    expect(await programs()).toEqual(before);
  });

  test.each([
    ["a renamed node", { "slipway:hosts": { w1: undefined, w9: entryOf("w1") } }, "Call it w1 again"],
    [
      "two swapped addresses",
      { "slipway:hosts": { m1: entryOf("m2"), m2: entryOf("m1") } },
      `the node was built on ${ADDRESS.m1}`,
    ],
    ["a changed pod range", { "slipway:kubernetes": { podSubnet: "10.200.0.0/16" } }, "was built with 10.244.0.0/16"],
    [
      "a changed method",
      { "slipway:kubernetes": { method: method === "binary" ? "kubeadm" : "binary" } },
      `was built with ${method}`,
    ],
    [
      "two of three members removed",
      { "slipway:hosts": { m2: undefined, m3: undefined } },
      "would lose the quorum of m1, m2, m3",
    ],
  ])("%s is refused at preview with the old value", async (_, edit, message) => {
    let before;
    bench.configure((config) => (before = config));
    bench.configure(edit);
    const said = await refused(bench.pulumi("preview"));
    bench.configure(() => before);
    expect(said).toContain(message);
  });

  test("with a worker switched off, up changes the others and warns, and the worker catches up", async () => {
    const mostPods = (name) => bench.kubectl("get", "node", name, "-o", "jsonpath={.status.capacity.pods}");
    await bench.machine(ADDRESS.w1).stop();
    bench.configure({ "slipway:kubernetes": { kubelet: { config: { maxPods: 99 } } } });
    expect(await up()).toMatch(/warning: w1: .* does not answer .* catches up on a later run/);
    await eventually(async () => expect(await mostPods("m3")).toBe("99"));
    expect((await statusOf(bench)).healthy).toBe(false);
    await bench.machine(ADDRESS.w1).start();
    await up();
    await eventually(async () => expect(await mostPods("w1")).toBe("99"));
  });

  test("removes a worker, whose volume keeps its data", async () => {
    await bench.on(ADDRESS.w1, "mkdir /srv/volume; echo precious >/srv/volume/data");
    const size = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
    const here = {
      required: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["w1"] }] }],
      },
    };
    const pod = webPod("keeper", { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] });
    pod.spec.containers[0].volumeMounts = [{ name: "data", mountPath: "/data" }];
    const object = (kind, spec) => ({ apiVersion: "v1", kind, metadata: { name: "data" }, spec: { ...size, ...spec } });
    await succeed(
      bench.apply(
        object("PersistentVolume", {
          capacity: { storage: "1Mi" },
          local: { path: "/srv/volume" },
          nodeAffinity: here,
        }),
        object("PersistentVolumeClaim", { resources: { requests: { storage: "1Mi" } } }),
        pod,
      ),
    );
    await bench.kubectl("wait", "--for=condition=Ready", "pod/keeper", "--timeout=120s");
    // A kubelet that is killed leaves such a mount behind.
    await bench.on(
      ADDRESS.w1,
      "mkdir '/var/lib/kubelet/left over'; mount --bind /srv/volume '/var/lib/kubelet/left over'",
    );

    setHosts(bench, "m1", "m2", "m3");
    bench.configure({ "slipway:upgrade": { deleteUnmanagedPods: true } });
    expect(await refused(bench.pulumi("preview"))).toContain("it alone has the data of the claims default/data");
    bench.configure({ "slipway:allowRemoval": ["w1"] });
    await planned("removing a worker", up);
    expect(await bench.kubectl("get", "nodes", "-o", "name")).not.toContain("w1");
    expect(
      await bench.on(
        ADDRESS.w1,
        "cat /srv/volume/data; ls /usr/local/bin; ls /var/lib | grep -E 'kubelet|slipway' || true",
      ),
    ).toBe("precious");
  });

  test("replaces the first control plane after it has died", async () => {
    await whileWriting(bench, { server: SERVER, what: "killing and replacing m1", limit: 10 }, async () => {
      await bench.machine(ADDRESS.m1).remove();
      await makeHosts(bench, "m4");
      setHosts(bench, "m2", "m3", "m4");
      await up();
    });
    await expectWhole(bench, ["m2", "m3", "m4"]);
    expect(await bench.readyNodes()).toEqual(["m2", "m3", "m4"]);
    await bench.verify();
  });

  test("takes back a host that was reinstalled on its old address", async () => {
    await whileWriting(bench, { server: SERVER, what: "reinstalling m2", limit: 10 }, async () => {
      await bench.machine(ADDRESS.m2).remove();
      await makeHosts(bench, "m2");
      await up();
    });
    await expectWhole(bench, ["m2", "m3", "m4"]);
  });

  test("a control plane that becomes a worker loses its units, keys and data", async () => {
    bench.configure({ "slipway:hosts": { m2: { roles: ["worker"] } } });
    await planned("demoting m2", up);
    await expectWhole(bench, ["m3", "m4"]);
    expect(
      await bench.on(ADDRESS.m2, "ls /etc/kubernetes/pki; ls -d /etc/etcd /var/lib/etcd 2>/dev/null || true"),
    ).toBe("ca.crt");
    expect(await bench.on(ADDRESS.m2, "ps -e -o comm=")).not.toMatch(/etcd|kube-apiserver|keepalived/);
    expect(await bench.kubectl("get", "node", "m2", "--no-headers")).toMatch(/Ready +worker /);
  });

  test("a node that becomes an etcd host is drained, and loses its kubelet", async () => {
    const stacked = { roles: ["control-plane", "etcd", "worker"] };
    bench.configure({ "slipway:hosts": { m2: { roles: ["etcd"] }, m3: stacked, m4: stacked } });
    await up();
    await expectWhole(bench, ["m2", "m3", "m4"]);
    expect(await bench.readyNodes()).toEqual(["m3", "m4"]);
    expect(await bench.on(ADDRESS.m2, "ls /usr/local/bin")).toBe("etcd\netcdctl\netcdutl");
  });

  test("a member that leaves alive is wiped", async () => {
    setHosts(bench, "m3", "m4");
    await up();
    await expectWhole(bench, ["m3", "m4"]);
    await bench.on(ADDRESS.m2, "test ! -e /var/lib/etcd -a ! -e /var/lib/slipway");
  });
});

import { LAB_CONTAINERD, LAB_VERSIONS } from "../../../lab/supply/versions";
import { eventually, report } from "../../support/bench";
import { NEWEST } from "../../support/guests";
import { GUESTS, nodeVersions, openGuests, timed } from "../../support/guests/cluster";
import { needing } from "../../support/needs";
import { succeed } from "../../support/project";
import { workload } from "../../support/workload";

const [FIRST, ...LATER] = [
  { kubernetes: "1.34.3", containerd: "2.2.10", etcd: "3.6.17" },
  { kubernetes: "1.35.4", containerd: "2.2.10", etcd: "3.6.17" },
  { kubernetes: "1.36.3", containerd: LAB_CONTAINERD, etcd: "3.6.17" },
  { kubernetes: NEWEST, containerd: LAB_CONTAINERD, etcd: "3.7.4" },
];

needing("root")(`a cluster of guests from 1.34 to ${NEWEST}, under a workload`, () => {
  let bench;
  const url = `http://${GUESTS.w1}:30080/hostname`;
  const request = () => succeed(bench.run(["curl", "-sSf", "--noproxy", "*", "--max-time", "10", url]));
  const use = ({ kubernetes, containerd, etcd }) =>
    bench.configure({
      "slipway:kubernetes": { version: kubernetes },
      "slipway:containerd": { version: containerd },
      "slipway:etcd": { version: etcd },
    });

  beforeAll(async () => {
    const versions = [FIRST, ...LATER].map((each) => ({ ...LAB_VERSIONS, ...each }));
    bench = await openGuests({ method: process.env.SLIPWAY_METHOD ?? "binary" }, versions);
    use(FIRST);
    await succeed(bench.up());
    await succeed(bench.apply(...workload(10)));
    await bench.kubectl("rollout", "status", "deployment/web");
    await bench.kubectl("create", "secret", "generic", "kept", "--from-literal=since=1.34");
    await eventually(request);
  });
  afterAll(() => bench.close());

  test.each(LATER)("to $kubernetes, with containerd $containerd and etcd $etcd", async (versions) => {
    use(versions);
    const probe = `while :; do curl -sSfm10 --noproxy '*' -o /dev/null ${url} && echo ok; sleep 1; done`;
    const prober = bench.launch(["bash", "-c", probe]);
    await timed(`upgrading two guests to ${versions.kubernetes}`, bench.up()).finally(() => prober.child.kill());
    const probes = (await prober.done).said.trim().split("\n");
    report(`${probes.filter((line) => line === "ok").length} of ${probes.length} requests were served`);
    expect(probes.length).toBeGreaterThan(20);
    expect(probes.filter((line) => line !== "ok")).toEqual([]);

    expect(await nodeVersions(bench)).toEqual(
      Object.keys(GUESTS).map((name) => `${name} v${versions.kubernetes} containerd://${versions.containerd}`),
    );
    expect(await bench.kubectl("get", "--raw", "/version")).toContain(`"v${versions.kubernetes}"`);
    expect(await bench.on(GUESTS.m1, "/proc/$(pidof etcd)/exe --version")).toContain(`Version: ${versions.etcd}`);
    expect(await bench.kubectl("get", "secret", "kept", "-o", "jsonpath={.data.since}")).toBe(btoa("1.34"));
  });

  test.each(["ipvs", "nftables"])(
    "kubeProxy.mode %s serves, and the rules of the mode before are gone",
    async (mode) => {
      bench.configure({ "slipway:kubernetes": { kubeProxy: { mode } } });
      await succeed(bench.up());
      await bench.verify();
      await eventually(request);
      for (const address of Object.values(GUESTS)) {
        const rules = await bench.on(
          address,
          `if iptables-save | grep KUBE-SVC- >/dev/null; then echo iptables; fi
        if grep -qs ^TCP /proc/net/ip_vs; then echo ipvs; fi
        if nft list table ip kube-proxy &>/dev/null; then echo nftables; fi`,
        );
        expect(rules).toBe(mode);
        if (mode === "ipvs") expect(await bench.on(address, "sysctl -n net.ipv4.conf.all.arp_ignore")).toBe("1");
      }
    },
  );

  test("the next preview is empty", () => bench.expectNoChanges());
});

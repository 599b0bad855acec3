import { describe as describeProblem } from "../../core/config";
import { checkHost } from "../../core/plan/host-checks";
import { bareFacts, clusterOf, liveFacts } from "../support/stacks";

function findings(facts, config = {}, base = bareFacts) {
  const cluster = clusterOf(config);
  const { faults, warnings } = checkHost(cluster, cluster.hosts[0], { ...base(cluster.hosts[0]), ...facts });
  return [
    ...faults.map((fault) => `fault ${describeProblem(fault)}`),
    ...warnings.map((each) => `warning ${describeProblem(each)}`),
  ];
}

test.each([
  { id: "debian", version: "13", like: [] },
  { id: "ubuntu", version: "22.04", like: ["debian"] },
  { id: "rocky", version: "9.4", like: ["rhel", "centos", "fedora"] },
  { id: "rhel", version: "9.6", like: ["fedora"] },
])("$id $version passes", (os) => {
  expect(findings({ os })).toEqual([]);
});

test.each([
  [{ os: { id: "ubuntu", version: "20.04", like: ["debian"] } }, /^fault m-1: it runs ubuntu 20.04, which is too old/],
  [{ os: { id: "alpine", version: "3.20", like: [] } }, /^fault .* does not support/],
  [{ architecture: "riscv64" }, /^fault .* riscv64/],
  [{ missingFeatures: ["br_netfilter", "ip_vs"] }, /^fault .* lacks br_netfilter/],
  [{ missingFeatures: ["cgroup-memory"] }, /^fault .* cgroup_enable=memory/],
  [{ cpus: 1 }, /^warning .* 1 CPU/],
  [{ memoryMiB: 900 }, /^fault .* 900 MiB/],
  [{ freeDiskMiB: 5000 }, /^warning .* 5000 MiB free/],
  [{ clockSkewSeconds: -10 }, /^warning .* 10 s behind/],
  [{ clockSkewSeconds: 120 }, /^fault .* 120 s ahead/],
  [{ noexec: ["/opt/cni/bin"] }, /^fault .* noexec/],
  [{ routes: [{ subnet: "10.100.0.0/24", device: "tun0" }] }, /^fault .* tun0 overlaps serviceSubnet/],
])("%j gives one finding", (facts, message) => {
  expect(findings(facts)).toEqual([expect.stringMatching(message)]);
});

test("cgroup v1 is refused only where the kubelet would refuse it", () => {
  const newer = { "slipway:kubernetes": { version: "1.35.0" } };
  expect(findings({ cgroupVersion: 1 })).toEqual([]);
  expect(findings({ cgroupVersion: 1 }, newer)).toEqual([expect.stringMatching(/^fault .* cgroup v1/)]);
});

test("a full disk does not block the repair of a host in service", () => {
  expect(findings({ freeDiskMiB: 100 })).toEqual([expect.stringMatching(/^fault/)]);
  expect(findings({ freeDiskMiB: 100 }, {}, liveFacts)).toEqual([expect.stringMatching(/^warning/)]);
});

test.each([
  [{}, "nf_conntrack, br_netfilter, nft_compat"],
  [{ kubeProxy: { mode: "nftables" } }, "nf_conntrack, br_netfilter"],
  [{ kubeProxy: { mode: "ipvs" } }, "nf_conntrack, br_netfilter, nft_compat, ip_set"],
  [{ cni: "calico" }, "nf_conntrack, nft_compat, ip_set"],
  [{ cni: "none" }, "nf_conntrack, nft_compat"],
])("RHEL 10's image is told which package holds the modules for %j", (kubernetes, modules) => {
  const os = { id: "rocky", version: "10.0", like: ["rhel", "centos", "fedora"] };
  const missingFeatures = ["br_netfilter", "nf_conntrack", "nft_compat", "ip_set"];
  expect(findings({ os, missingFeatures }, { "slipway:kubernetes": kubernetes })).toEqual([
    expect.stringContaining(`its kernel lacks ${modules}. Run dnf install kernel-modules-extra-$(uname -r)`),
  ]);
});

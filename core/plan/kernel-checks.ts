import { gte } from "semver";
import { isNode, type Cluster, type Host } from "../config";
import { runsNetworkPolicy } from "../config/addons/network-policy";
import type { Facts } from "./facts";

type Fault = readonly [weight: "fault", what: string, fix: string];

function neededModules({ kubernetes: { cni, flannel, kubeProxy } }: Cluster): string[] {
  const { mode } = kubeProxy;
  const usesIptables =
    cni === "calico" || ["iptables", "ipvs"].includes(mode) || (cni === "flannel" && mode === "none");
  const table: [boolean, string][] = [
    [true, "overlay"],
    [true, "nf_conntrack"],
    [cni === "flannel", "br_netfilter"],
    [cni === "calico" || (cni === "flannel" && flannel.backend === "vxlan"), "vxlan"],
    [usesIptables, "nft_compat"],
    [cni === "calico" || mode === "ipvs", "ip_set"],
    [mode === "ipvs", "ip_vs"],
  ];
  return table.filter(([applies]) => applies).map(([, name]) => name);
}

/** The packages are named with the kernel's release, since the bare name installs the modules of the newest kernel. */
function modulesFix({ id, like }: Facts["os"]): string {
  const family = [id, ...like];
  if (family.includes("rhel") || family.includes("fedora")) return "Run dnf install kernel-modules-extra-$(uname -r)";
  if (family.includes("ubuntu")) return "Run apt install linux-modules-extra-$(uname -r)";
  return "Install the running kernel's modules";
}

export function* kernel(cluster: Cluster, host: Host, facts: Facts): Iterable<Fault> {
  for (const path of facts.noexec)
    yield ["fault", `${path} is mounted noexec, and programs must run from it`, "Remount it with exec"];
  if (!isNode(host)) return;
  const missing = neededModules(cluster).filter((name) => facts.missingFeatures.includes(name));
  if (missing.length > 0) {
    const fix = `${modulesFix(facts.os)}; for a container, use modprobe on the container's host`;
    yield ["fault", `its kernel lacks ${missing.join(", ")}`, fix];
  }
  if (runsNetworkPolicy(cluster) && facts.missingFeatures.includes("nft_queue")) {
    const fix = `Set slipway:addons.networkPolicy: false to go on without it. To enforce it: ${modulesFix(facts.os)}`;
    yield ["fault", "its kernel lacks nft_queue, and so cannot enforce NetworkPolicy", fix];
  }
  for (const controller of ["cpu", "memory", "pids"]) {
    if (!facts.missingFeatures.includes(`cgroup-${controller}`)) continue;
    yield ["fault", `the ${controller} cgroup controller is off`, `Boot with cgroup_enable=${controller}`];
  }
  if (
    facts.cgroupVersion === 1 &&
    gte(cluster.kubernetes.version, "1.35.0-0") &&
    host.kubeletConfig.failCgroupV1 !== false
  ) {
    const what = `it uses cgroup v1, which kubelet ${cluster.kubernetes.version} refuses`;
    yield ["fault", what, "Boot with systemd.unified_cgroup_hierarchy=1, or set kubelet.config.failCgroupV1: false"];
  }
}

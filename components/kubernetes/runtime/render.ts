import type { Cluster, Host } from "../../../core/config";
import type { Plan } from "../../../core/plan";
import { artifactsOf, crictlOf, downloadSettings } from "../../../core/supply/artifacts";
import { installedScript } from "../../../core/steps/scripts";
import type { HostFile, StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";
import { containerdFiles, containerdRoot, writtenConfig } from "./containerd";

export function kernelCommand({ kubernetes: { cni, kubeProxy } }: Cluster, host: Host): string[] {
  return [
    ...["/bin/bash", "/usr/local/lib/slipway/kernel.sh", "overlay"],
    ...(cni === "flannel" ? ["br_netfilter"] : []),
    ...(kubeProxy.mode === "ipvs" ? ["ip_vs"] : []),
    ...(host.kubeletConfig.failSwapOn === false ? [] : ["swap"]),
  ];
}

function kernelFiles(cluster: Cluster, host: Host): HostFile[] {
  return [
    serviceFile({
      name: "slipway-kernel",
      description: "Kernel settings for Kubernetes",
      command: kernelCommand(cluster, host),
      unit: ["After=swap.target systemd-sysctl.service", "Before=kubepods.slice"],
      service: [
        "Type=oneshot",
        "RemainAfterExit=yes",
        // containerd's shims ignore SIGTERM, and would hold every shutdown up for 90 seconds.
        `ExecStop=-/bin/sh -c 'systemctl is-system-running | grep -q stopping && systemctl kill --signal KILL containerd'`,
      ],
    }),
    // Sorts after a hardened image's own files, so that reloading them does not cut the pods off.
    { path: "/etc/sysctl.d/zz-slipway.conf", content: "net.ipv4.ip_forward = 1\n" },
  ];
}

export const POD_TREES = [
  "/etc/kubernetes",
  "/var/lib/kubelet",
  "/usr/libexec/kubernetes",
  "/run/containerd",
  "/run/nri",
  "/opt/containerd",
  "/etc/cni/net.d",
  "/var/lib/cni",
  "/var/log/pods",
  "/var/log/containers",
];
const CALICO_TREES = ["/run/calico", "/var/lib/calico", "/var/log/calico"];

export function runtimeStep({ cluster, versions }: Plan, host: Host): StepSpec {
  const { cni, podSubnet } = cluster.kubernetes;
  const { config, runtimes } = cluster.containerd;
  const { containerd, runc, cniPlugins } = artifactsOf(versions);
  return {
    name: "runtime",
    settings: {
      version: versions.containerd,
      "pod-subnet": podSubnet,
      "is-own-config": Object.keys({ ...config, ...runtimes }).length > 0 ? "yes" : undefined,
      plugin: Object.keys(config.plugins ?? {}),
      tree: [containerdRoot(host), ...POD_TREES, ...(cni === "calico" ? CALICO_TREES : [])],
      ...downloadSettings(cluster, [containerd, runc, ...crictlOf(versions), cniPlugins]),
      ...(cni !== "flannel" && {
        download: downloadSettings(cluster, [containerd, runc, ...crictlOf(versions)])?.download,
        seed: `${cniPlugins.url} ${cniPlugins.sums}`,
      }),
    },
    files: [...kernelFiles(cluster, host), ...containerdFiles(cluster, host, versions)],
    written: ({ inContainer }, secrets) => [
      installedScript("kernel.sh"),
      writtenConfig(cluster, host, versions, inContainer, secrets),
    ],
  };
}

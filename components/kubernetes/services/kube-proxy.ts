import type { Cluster, Host } from "../../../core/config";
import { downloadSettings, programArtifact } from "../../../core/supply/artifacts";
import type { StepSpec } from "../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../core/steps/systemd";

export const KUBECONFIG = "/etc/kubernetes/kube-proxy.conf";
const ENVIRONMENT = "/etc/kubernetes/kube-proxy.env";

/** With the mode `none` the step has no files, and so takes away what it made before. */
export function kubeProxyStep(cluster: Cluster, host: Host): StepSpec {
  const { kubeProxy, podSubnet } = cluster.kubernetes;
  if (kubeProxy.mode === "none") return { name: "kube-proxy" };
  const flags = {
    kubeconfig: KUBECONFIG,
    "proxy-mode": kubeProxy.mode,
    "cluster-cidr": podSubnet,
    "hostname-override": host.name,
    "bind-address": host.address,
    // IPVS puts every Service's address on each node, which would then all answer ARP for a load balancer's.
    ...(kubeProxy.mode === "ipvs" && { "ipvs-strict-arp": "true" }),
  };
  const unit = serviceFile({
    name: "kube-proxy",
    description: "kube-proxy",
    command: ["/usr/local/bin/kube-proxy", ...flagsOf(flags)],
    expand: "HOST_FLAGS",
    unit: ["After=slipway-kernel.service slipway-haproxy.service"],
    service: [`EnvironmentFile=${ENVIRONMENT}`],
  });
  return {
    name: "kube-proxy",
    settings: { mode: kubeProxy.mode, ...downloadSettings(cluster, [programArtifact(cluster, "kube-proxy")]) },
    files: [unit],
    written: ({ inContainer }) => [
      {
        path: ENVIRONMENT,
        content: `MODE=${kubeProxy.mode}\nHOST_FLAGS=${inContainer ? "--conntrack-max-per-core=0" : ""}\n`,
      },
    ],
  };
}

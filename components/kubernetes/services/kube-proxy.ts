import type { Cluster, Host } from "../../../core/config";
import { PROXY_METRICS_PORT } from "../../../core/config/addons/exposed-metrics";
import { gateFlag, gatesOf } from "../../../core/config/feature-gates";
import { overlay } from "../../../core/config/overlay";
import { filesReadBy } from "../../../core/config/program-files";
import { toYaml } from "../../../core/steps/objects";
import { downloadSettings, programArtifact } from "../../../core/supply/artifacts";
import type { HostFile, StepSpec } from "../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../core/steps/systemd";

export const KUBECONFIG = "/etc/kubernetes/kube-proxy.conf";
const CONFIG = "/etc/kubernetes/kube-proxy.yaml";
/** The script puts 0 in its place in a container, and null elsewhere. */
const MAX_PER_CORE = "@max-per-core@";
const ENVIRONMENT = "/etc/kubernetes/kube-proxy.env";

/** kube-proxy ignores its flags once it has a file, so that holds them too. */
function configFile(cluster: Cluster, host: Host): HostFile {
  const { kubeProxy, podSubnet, exposeMetrics } = cluster.kubernetes;
  const own = {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    clientConnection: { kubeconfig: KUBECONFIG },
    mode: kubeProxy.mode,
    clusterCIDR: podSubnet,
    hostnameOverride: host.name,
    bindAddress: host.address,
    ...(exposeMetrics && { metricsBindAddress: `${host.address}:${PROXY_METRICS_PORT}` }),
    ...(kubeProxy.mode === "ipvs" && { ipvs: { strictARP: true } }),
    featureGates: gatesOf(cluster, "kube-proxy"),
    conntrack: { maxPerCore: MAX_PER_CORE },
  };
  return { path: CONFIG, content: toYaml(overlay(own, kubeProxy.config)) };
}

/** With the mode `none` the step has no files, and so takes away what it made before. */
export function kubeProxyStep(cluster: Cluster, host: Host): StepSpec {
  const { kubeProxy, podSubnet, exposeMetrics } = cluster.kubernetes;
  if (kubeProxy.mode === "none") return { name: "kube-proxy" };
  const flags = {
    kubeconfig: KUBECONFIG,
    "proxy-mode": kubeProxy.mode,
    "cluster-cidr": podSubnet,
    "hostname-override": host.name,
    "bind-address": host.address,
    // IPVS puts every Service's address on each node, which would then all answer ARP for a load balancer's.
    ...(kubeProxy.mode === "ipvs" && { "ipvs-strict-arp": "true" }),
    ...(exposeMetrics && { "metrics-bind-address": `${host.address}:${PROXY_METRICS_PORT}` }),
    ...gateFlag(cluster, "kube-proxy"),
  };
  const files = Object.keys(kubeProxy.config).length > 0 ? [configFile(cluster, host)] : [];
  const unit = serviceFile({
    name: "kube-proxy",
    description: "kube-proxy",
    command: ["/usr/local/bin/kube-proxy", ...flagsOf(files.length > 0 ? { config: CONFIG } : flags)],
    reads: filesReadBy(cluster, host, "kube-proxy"),
    expand: "HOST_FLAGS",
    unit: ["After=slipway-kernel.service slipway-haproxy.service"],
    service: [`EnvironmentFile=${ENVIRONMENT}`],
  });
  return {
    name: "kube-proxy",
    settings: { mode: kubeProxy.mode, ...downloadSettings(cluster, [programArtifact(cluster, "kube-proxy")]) },
    files: [...files, unit],
    written: ({ inContainer }) => [
      ...files.map(({ path, content }) => ({
        path,
        content: content.replace(`"${MAX_PER_CORE}"`, inContainer ? "0" : "null"),
      })),
      {
        path: ENVIRONMENT,
        content: `MODE=${kubeProxy.mode}\nHOST_FLAGS=${inContainer ? "--conntrack-max-per-core=0" : ""}\n`,
      },
    ],
  };
}

import type { Tool } from "./ansible";
import { dataDirOf } from "./hosts";
import { DERIVED, type Converted, type Source } from "./leftovers";
import type { Inventory } from "./inventory";
import { cniOf } from "./network";

/** Those of kubeasz's examples. */
const DEFAULTS = {
  ...{
    CLUSTER_NETWORK: "calico",
    CLUSTER_CIDR: "172.20.0.0/16",
    SERVICE_CIDR: "10.68.0.0/16",
    NODE_PORT_RANGE: "30000-32767",
    NODE_CIDR_LEN: 24,
  },
  ...{
    SECURE_PORT: 6443,
    CLUSTER_DNS_DOMAIN: "cluster.local",
    CONTAINER_RUNTIME: "containerd",
    FLANNEL_BACKEND: "vxlan",
    MAX_PODS: 110,
  },
  ...{
    ETCD_DATA_DIR: "/var/lib/etcd",
    CONTAINERD_ROOT_DIR: "/var/lib/containerd",
    KUBELET_ROOT_DIR: "/var/lib/kubelet",
  },
  ...{
    CONTAINERD_STATE_DIR: "/run/containerd",
    CONTAINERD_CONFIG_DIR: "/etc/containerd",
    CONTAINERD_SERVICE_NAME: "containerd.service",
  },
  ...{
    bin_dir: "/opt/kube/bin",
    base_dir: "/etc/kubeasz",
    ca_dir: "/etc/kubernetes/ssl",
    INSTALL_SOURCE: "online",
    OS_HARDEN: false,
  },
  ...{
    CA_EXPIRY: "876000h",
    CERT_EXPIRY: "438000h",
    CHANGE_CA: false,
    ENABLE_SETTING_HOSTNAME: true,
    ENABLE_MIRROR_REGISTRY: true,
  },
  ...{
    CALICO_ENABLE_OVERLAY: "Always",
    CALICO_NETWORKING_BACKEND: "bird",
    CALICO_RR_ENABLED: false,
    DIRECT_ROUTING: false,
  },
  ...{
    dns_install: "yes",
    metricsserver_install: "yes",
    local_path_provisioner_dir: "/opt/local-path-provisioner",
    local_path_storage_class: "local-path",
  },
  INSECURE_REG: ["http://easzlab.io.local:5000", "https://reg.yourcompany.com"],
  ...{ cluster_dir: DERIVED, CONTEXT_NAME: DERIVED, K8S_NODENAME: DERIVED, IP_AUTODETECTION_METHOD: DERIVED },
};

/** Each switch, and the start of its own settings' names. */
const APPLICATIONS = {
  ...{
    headlamp_install: "headlamp",
    dashboard_install: "dashboard",
    nfs_provisioner_install: "nfs_",
    openebs_install: "openebs_",
    prom_install: "prom_",
  },
  ...{
    network_check_enabled: "network_check_",
    node_problem_detector_install: "node_problem_",
    kubeblocks_install: "kubeblocks_",
  },
  ...{ higress_install: "higress_", ingress_nginx_install: "ingress_nginx_", argocd_install: "argocd_" },
};

const NETWORKS = {
  calico: /^(calico_|IP_AUTO)/i,
  flannel: /^(FLANNEL_|DIRECT_ROUTING)/,
  cilium: /^cilium_/,
  "kube-router": /^(OVERLAY_TYPE|FIREWALL_ENABLE)$/,
};

function clusterOf(source: Source, { groups }: Inventory): Omit<Converted, "tool"> {
  const network = source.text("CLUSTER_NETWORK")?.toLowerCase();
  const { cni, left } = cniOf(network);
  for (const [name, pattern] of Object.entries(NETWORKS)) if (name !== network) source.drop(pattern);
  if (cni === "calico") left.push("kubeasz runs Calico with IP-in-IP and BGP, and Slipway runs it with VXLAN.");
  for (const [name, prefix] of Object.entries(APPLICATIONS)) {
    if (source.isOn(name))
      source.leave(
        name,
        name.startsWith("ingress")
          ? "Switch on slipway:addons.ingress, or install it as a module"
          : "Install it as a module",
      );
    else source.drop(new RegExp(`^${prefix}`));
  }
  // These are the versions and names of kubeasz's own downloads, and things that Slipway always does.
  source.drop(/(_ver|Ver|_ver_main)$|^(SANDBOX_IMAGE|CLUSTER_NAME|DOCKER_.*|LOCAL_DNS_CACHE|ENABLE_CLUSTER_AUDIT)$/);
  if (!groups.get("harbor")?.length) source.drop(/^HARBOR_/);
  if (source.isOn("ENABLE_LOCAL_DNS_CACHE"))
    left.push("kubeasz runs a DNS cache on each node, and Slipway does not. Pods ask CoreDNS itself.");
  const [hasStorage, path] = [source.isOn("local_path_provisioner_install"), source.text("local_path_provisioner_dir")];
  const kubernetes = {
    ...{ version: source.text("K8S_VER")?.replace(/^v/, ""), method: "binary", cni },
    ...{
      podSubnet: source.text("CLUSTER_CIDR"),
      serviceSubnet: source.text("SERVICE_CIDR"),
      nodePortRange: source.changed("NODE_PORT_RANGE"),
    },
    flannel: cni === "flannel" ? { backend: source.changed("FLANNEL_BACKEND") } : undefined,
    endpoint: { port: source.changed("SECURE_PORT") },
    apiServer: { extraSans: source.list("MASTER_CERT_HOSTS") },
    controllerManager: { extraArgs: { "node-cidr-mask-size": source.changed("NODE_CIDR_LEN") } },
    kubeProxy: { mode: source.text("PROXY_MODE")?.toLowerCase() },
    dns: { domain: source.text("CLUSTER_DNS_DOMAIN")?.replace(/\.$/, "") },
  };
  return {
    config: {
      "slipway:kubernetes": kubernetes,
      "slipway:addons": { metrics: source.isOn("metricsserver_install"), storage: hasStorage && { path } },
    },
    left,
  };
}

export const kubeasz: Tool = {
  name: "kubeasz",
  defaults: DEFAULTS,
  roles: { "control-plane": ["kube_master", "kube-master"], etcd: ["etcd"], worker: ["kube_node", "kube-node"] },
  hostOf(source, host) {
    const config = {
      maxPods: source.changed("MAX_PODS"),
      kubeReserved: source.isOn("KUBE_RESERVED_ENABLED") ? { cpu: "500m", memory: "1000Mi", pid: "1000" } : undefined,
      systemReserved: source.isOn("SYS_RESERVED_ENABLED") ? { cpu: "500m", memory: "1000Mi", pid: "5000" } : undefined,
    };
    const name = source.text("k8s_nodename")?.replaceAll("_", "-") ?? `k8s-${host.replaceAll(".", "-")}`;
    return {
      name,
      own: { dataDir: dataDirOf(source, "CONTAINERD_ROOT_DIR", "ETCD_DATA_DIR") },
      kubelet: { config },
      settings: {},
    };
  },
  clusterOf,
};

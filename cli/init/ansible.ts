/** kubespray's and kubeasz's inventories, which differ in the names of their groups and variables. */
import type { Inventory } from "./inventory";
import { Settings, nameFor, type Converted } from "./leftovers";

const GROUPS = { "control-plane": ["kube_control_plane", "kube_master"], etcd: ["etcd"], worker: ["kube_node"] };
const SHARED_GROUPS = ["all", "k8s_cluster"];

const loginOf = (settings: Settings): Record<string, string | undefined> => ({
  user: settings.text("ansible_user", "ansible_ssh_user"),
  port: settings.text("ansible_port", "ansible_ssh_port"),
  privateKeyFile: settings.text("ansible_ssh_private_key_file", "ansible_private_key_file"),
});

function kubernetesOf(settings: Settings, isKubeasz: boolean): object {
  const hasVirtualIp = /^(true|yes)$/i.test(settings.text("kube_vip_enabled") ?? "");
  return {
    version: settings.text("kube_version", "K8S_VER")?.replace(/^v/, ""),
    method: isKubeasz ? "binary" : "kubeadm",
    podSubnet: settings.text("kube_pods_subnet", "CLUSTER_CIDR"),
    serviceSubnet: settings.text("kube_service_addresses", "SERVICE_CIDR"),
    nodePortRange: settings.text("kube_apiserver_node_port_range", "NODE_PORT_RANGE"),
    cni: settings.choice(isKubeasz ? "CLUSTER_NETWORK" : "kube_network_plugin", ["flannel", "calico", "none"]),
    endpoint: {
      virtualIp: hasVirtualIp ? settings.text("kube_vip_address") : undefined,
      address: hasVirtualIp ? undefined : settings.text("loadbalancer_apiserver.address"),
      hostname: settings.text("apiserver_loadbalancer_domain_name"),
      port: hasVirtualIp
        ? undefined
        : settings.text("loadbalancer_apiserver.port", "kube_apiserver_port", "SECURE_PORT"),
    },
    apiServer: { extraSans: settings.take("supplementary_addresses_in_ssl_keys", "MASTER_CERT_HOSTS") },
    kubeProxy: {
      mode: settings.choice(isKubeasz ? "PROXY_MODE" : "kube_proxy_mode", ["iptables", "ipvs", "nftables"]),
    },
    dns: {
      domain: settings.text("dns_domain", "cluster_name", "CLUSTER_DNS_DOMAIN"),
      upstreams: settings.take("upstream_dns_servers"),
    },
  };
}

export function fromAnsible(inventory: Inventory): Converted {
  const all = Object.assign({}, ...SHARED_GROUPS.map((name) => inventory.group(name).variables)) as object;
  const [shared, isKubeasz] = [new Settings(all), "CLUSTER_CIDR" in all || "CLUSTER_NETWORK" in all];
  const members = new Map([...inventory.groups.keys()].map((group) => [group, new Set(inventory.membersOf(group))]));
  const left: string[] = [];
  const hosts: Record<string, object> = {};
  let jump: object | undefined;
  for (const [name, variables] of inventory.hosts) {
    const isIn = (group: string): boolean => members.get(group)?.has(name) ?? false;
    const inherited = [...inventory.groups].filter(([group]) => isIn(group) && !SHARED_GROUPS.includes(group));
    const own = new Settings(Object.assign({}, ...inherited.map(([, group]) => group.variables), variables));
    const roles = Object.entries(GROUPS).flatMap(([role, groups]) => (groups.some(isIn) ? role : []));
    const way = own.text("ansible_host", "ansible_ssh_host") ?? name;
    if (name === "bastion" && roles.length === 0) jump = { address: way, ...loginOf(own) };
    else if (roles.length === 0) {
      left.push(`the host ${name}, which is no control plane, etcd member or node`);
      continue;
    } else {
      const address = own.text("ip") ?? way;
      const ssh = { ...loginOf(own), address: way === address || way === name ? undefined : way };
      const node = own.text("k8s_nodename") ?? nameFor(name);
      if (node in hosts) left.push(`an earlier host that is also named ${node}`);
      hosts[node] = { address, roles, labels: own.take("node_labels"), taints: own.take("node_taints"), ssh };
    }
    left.push(...own.left().map((key) => `${name}: ${key}`));
  }
  const config = {
    "slipway:ssh": { ...loginOf(shared), jump },
    "slipway:hosts": hosts,
    "slipway:kubernetes": kubernetesOf(shared, isKubeasz),
  };
  return { tool: isKubeasz ? "kubeasz" : "kubespray", config, left: [...left, ...shared.left()] };
}

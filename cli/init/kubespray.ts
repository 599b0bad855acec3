import type { Flags, Settings } from "../../core/config";
import { isMapping, overlay } from "../../core/config/overlay";
import type { Tool } from "./ansible";
import { flagsIn, fromApiServerFlags, oidcOf, pairsIn } from "./flags";
import { dataDirOf } from "./hosts";
import { KUBESPRAY_DEFAULTS } from "./kubespray-defaults";
import { pruned, type Converted, type Source } from "./leftovers";
import { cniOf } from "./network";

const layered = (...layers: unknown[]): Settings =>
  layers.map((layer) => (pruned(layer) ?? {}) as Settings).reduce(overlay);
const asFlags = (given: Settings): Flags =>
  Object.fromEntries(
    Object.entries(given).map(([name, value]) => [name, Array.isArray(value) ? value.map(String) : String(value)]),
  );
const entriesIn = (source: Source, path: string): Settings[] => source.list(path).filter(isMapping);

function reserved(source: Source, owner: string): Settings {
  const amounts = ["cpu", "memory", "ephemeral_storage", "pid"].map((name) => [
    name.replace("_", "-"),
    source.text(`${owner}_${name}_reserved`),
  ]);
  // It only says whether a cgroup enforces them. kubespray reserves these either way.
  if (source.isOn(`${owner}_reserved`))
    source.leave(`${owner}_reserved`, "The amounts are carried over, but no cgroup enforces them");
  return Object.fromEntries(amounts) as Settings;
}

function kubeletOf(source: Source): Settings {
  const config = {
    ...{
      maxPods: source.changed("kubelet_max_pods"),
      podPidsLimit: source.changed("kubelet_pod_pids_limit"),
      failSwapOn: source.changed("kubelet_fail_swap_on"),
    },
    ...{
      containerLogMaxFiles: source.changed("kubelet_logfiles_max_nr"),
      containerLogMaxSize: source.changed("kubelet_logfiles_max_size"),
    },
    shutdownGracePeriod: source.text("kubelet_shutdown_grace_period"),
    shutdownGracePeriodCriticalPods: source.text("kubelet_shutdown_grace_period_critical_pods"),
    ...{ kubeReserved: reserved(source, "kube"), systemReserved: reserved(source, "system") },
    ...{ evictionHard: source.mapping("eviction_hard"), featureGates: pairsIn(source.list("kubelet_feature_gates")) },
  };
  return {
    config: layered(
      config,
      source.mapping("kubelet_config_extra_args"),
      source.mapping("kubelet_node_config_extra_args"),
    ),
    extraArgs: flagsIn([...source.list("kubelet_custom_flags"), ...source.list("kubelet_node_custom_flags")]),
  };
}

function settingsOf(source: Source): Settings {
  const [isOn, isManaged, servers] = [
    source.isOn("ntp_enabled"),
    source.isOn("ntp_manage_config"),
    source.list("ntp_servers"),
  ];
  if (isOn && !isManaged)
    source.leave("ntp_enabled", "Slipway installs chrony only for servers that you name under slipway:host.ntpServers");
  return {
    sysctls: Object.fromEntries(entriesIn(source, "additional_sysctl").map(({ name, value }) => [name, value])),
    ntpServers: isOn && isManaged ? servers.map((server) => String(server).split(" ")[0]) : [],
  };
}

function endpointOf(source: Source): Settings {
  const [isVip, isForApi] = [source.isOn("kube_vip_enabled"), source.isOn("kube_vip_controlplane_enabled")];
  const hostname = source.text("apiserver_loadbalancer_domain_name");
  const [address, port, own] = [
    source.text("loadbalancer_apiserver.address"),
    source.take("loadbalancer_apiserver.port"),
    source.changed("kube_apiserver_port"),
  ];
  source.take("loadbalancer_apiserver_localhost");
  if (!isVip) source.drop(/^kube_vip_/);
  const virtualIp =
    isVip && (isForApi || !source.isOn("kube_vip_services_enabled")) ? source.text("kube_vip_address") : undefined;
  if (virtualIp !== undefined) {
    source.drop(/^kube_vip_(arp_enabled|interface)$/);
    source.leave("kube_vip_address", "keepalived holds it in place of kube-vip, and the API is at port 8443 there");
  }
  if (own !== undefined && (virtualIp ?? address) !== undefined)
    source.leave("kube_apiserver_port", "Slipway's API servers listen on 6443, so point your balancer there");
  if (virtualIp !== undefined) return { virtualIp, hostname };
  return { address, hostname, port: address === undefined ? own : (port ?? own) };
}

function oidcIn(source: Source): Settings | undefined {
  if (!source.isOn("kube_oidc_auth")) return void source.drop(/^kube_oidc_/);
  const names = ["client-id", "username-claim", "username-prefix", "groups-claim", "groups-prefix"];
  const flags = Object.fromEntries(
    names.map((name) => [`oidc-${name}`, source.text(`kube_oidc_${name.replace("-", "_")}`)]),
  );
  const [ca, file] = [source.text("kube_oidc_ca_cert"), source.text("kube_oidc_ca_file")];
  if (file !== undefined && ca === undefined)
    source.leave("kube_oidc_ca_file", "Copy that file from a control plane, and name it under apiServer.oidc.ca");
  return {
    ...oidcOf({ ...flags, "oidc-issuer-url": source.text("kube_oidc_url") ?? "" }),
    ca: ca && Buffer.from(ca, "base64").toString(),
  };
}

function apiServerOf(source: Source): Settings {
  const podSecurity = {
    ...Object.fromEntries(
      ["enforce", "warn", "audit"].map((mode) => [mode, source.text(`kube_pod_security_default_${mode}`)]),
    ),
    exemptNamespaces: source.list("kube_pod_security_exemptions_namespaces"),
  };
  const audit = {
    maxAge: source.take("audit_log_maxage"),
    maxBackup: source.take("audit_log_maxbackups"),
    maxSize: source.take("audit_log_maxsize"),
  };
  return {
    admissionPlugins: source
      .list("kube_apiserver_enable_admission_plugins")
      .filter((name) => name !== "NodeRestriction"),
    eventTtl: source.changed("event_ttl_duration"),
    audit: source.isOn("kubernetes_audit") ? audit : undefined,
    admissionConfig: { podSecurity: source.isOn("kube_pod_security_use_default") ? podSecurity : undefined },
    oidc: oidcIn(source),
    extraSans: source.list("supplementary_addresses_in_ssl_keys"),
    extraArgs: {
      "disable-admission-plugins": source.list("kube_apiserver_disable_admission_plugins").join(",") || undefined,
      "feature-gates": source.list("kube_apiserver_feature_gates").join(",") || undefined,
    },
  };
}

function proxyOf(source: Source): Settings {
  const [mode, scheduler] = [source.text("kube_proxy_mode")?.toLowerCase(), source.changed("kube_proxy_scheduler")];
  source.take("kube_proxy_strict_arp");
  return source.isOn("kube_proxy_remove")
    ? { mode: "none" }
    : { mode, config: { ipvs: { scheduler: mode === "ipvs" ? scheduler : undefined } } };
}

function kubernetesOf(source: Source, cni: string): Settings {
  const zones = [...entriesIn(source, "coredns_external_zones"), ...entriesIn(source, "nodelocaldns_external_zones")];
  const gates = (name: string): Settings => ({
    "feature-gates": source.list(`kube_${name}_feature_gates`).join(",") || undefined,
  });
  const own = {
    ...{ version: source.text("kube_version")?.replace(/^v/, ""), method: "kubeadm", cni },
    ...{ podSubnet: source.text("kube_pods_subnet"), serviceSubnet: source.text("kube_service_addresses") },
    nodePortRange: source.changed("kube_apiserver_node_port_range"),
    flannel: cni === "flannel" ? { backend: source.changed("flannel_backend_type") } : undefined,
    calico: cni === "calico" ? { mtu: source.take("calico_veth_mtu", "calico_mtu") } : undefined,
    endpoint: endpointOf(source),
    featureGates: pairsIn(source.list("kube_feature_gates")),
    apiServer: apiServerOf(source),
    controllerManager: {
      extraArgs: {
        "node-cidr-mask-size": source.changed("kube_network_node_prefix"),
        ...gates("controller"),
        ...asFlags(source.mapping("kube_kubeadm_controller_extra_args")),
      },
    },
    scheduler: {
      extraArgs: { ...gates("scheduler"), ...asFlags(source.mapping("kube_kubeadm_scheduler_extra_args")) },
    },
    kubeProxy: proxyOf(source),
    dns: {
      domain: source.text("dns_domain", "cluster_name"),
      upstreams: source.list("upstream_dns_servers"),
      replicas: source.take("dns_min_replicas"),
      zones: Object.fromEntries(
        zones.flatMap(({ zones: names, nameservers }) =>
          [names].flat().map((name) => [String(name).replace(/:\d+$/, ""), nameservers]),
        ),
      ),
    },
  };
  return layered(own, fromApiServerFlags(asFlags(source.mapping("kube_kubeadm_apiserver_extra_args"))));
}

/** The pools that are announced by ARP. An older kubespray has one list of ranges. */
function balancerOf(source: Source): unknown[] {
  if (!source.isOn("metallb_enabled")) return (source.drop(/^metallb_/), []);
  const names = source.list("metallb_config.layer2").map(String);
  const pools = source.peek("metallb_config.address_pools");
  for (const name of Object.keys(isMapping(pools) ? pools : {}).filter((each) => !names.includes(each)))
    source.leave(
      `metallb_config.address_pools.${name}`,
      "Slipway announces addresses only by ARP. Add this pool as a module's object",
    );
  if (String(source.text("metallb_protocol") ?? "layer2") !== "layer2")
    return [source.leave("metallb_ip_range", "Slipway announces addresses only by ARP") ?? []].flat();
  for (const name of names)
    if (source.peek(`metallb_config.address_pools.${name}.auto_assign`) !== false)
      source.take(`metallb_config.address_pools.${name}.auto_assign`);
  return [
    ...source.list("metallb_ip_range"),
    ...names.flatMap((name) => source.list(`metallb_config.address_pools.${name}.ip_range`)),
  ];
}

function addonsOf(source: Source): Settings {
  const [hasStorage, path] = [
    source.isOn("local_path_provisioner_enabled"),
    source.text("local_path_provisioner_claim_root"),
  ];
  const hasIngress = source.isOn("ingress_nginx_enabled");
  if (hasIngress)
    source.leave(
      "ingress_nginx_enabled",
      "The add-on is Traefik, so give your Ingresses the class traefik, and check their annotations",
    );
  else source.drop(/^ingress_(nginx_|publish)/);
  if (hasIngress) source.take("gateway_api_enabled");
  return {
    metrics: source.isOn("metrics_server_enabled"),
    storage: hasStorage && { path },
    loadBalancer: { addresses: balancerOf(source) },
    ingress: hasIngress || undefined,
  };
}

function downloadsOf(source: Source): Settings {
  const proxy = source.text("https_proxy", "http_proxy");
  if (proxy?.includes("@"))
    source.leave(
      source.peek("https_proxy") ? "https_proxy" : "http_proxy",
      "Its login is not copied. Set slipway:downloads.proxy again with --secret",
    );
  const direct = ["no_proxy", "additional_no_proxy"].flatMap((path) => source.text(path)?.split(",") ?? []);
  return proxy === undefined
    ? {}
    : { proxy: proxy.replace(/\/\/.*@/, "//"), noProxy: direct.map((name) => name.trim()).filter(Boolean) };
}

function registriesOf(source: Source): Settings {
  const entries = entriesIn(source, "containerd_registries_mirrors").map(({ prefix, mirrors }) => {
    const given = [mirrors].flat().filter(isMapping);
    if (
      given.some(({ skip_verify: isUnchecked, ca, client, header }) => isUnchecked === true || (ca ?? client ?? header))
    )
      source.leave(
        "containerd_registries_mirrors",
        "The mirrors are carried over, and their certificates are verified. Give a private CA under containerd.registries",
      );
    return [
      prefix,
      {
        mirrors: given
          .map(({ host }) => String(host).replace(/^(?!https?:)/, "https://"))
          .filter((url) => url !== "https://registry-1.docker.io"),
      },
    ];
  });
  if (source.peek("containerd_registry_auth"))
    source.leave(
      "containerd_registry_auth",
      "No password is copied. Set username and password under slipway:containerd.registries",
    );
  return Object.fromEntries(entries) as Settings;
}

function clusterOf(source: Source): Omit<Converted, "tool"> {
  const plugin = source.text("kube_network_plugin")?.toLowerCase() ?? "";
  const { cni, left } = cniOf(plugin);
  const unused = {
    calico: /^calico_/,
    flannel: /^flannel_/,
    cilium: /^cilium_/,
    "kube-ovn": /^kube_ovn_/,
    "kube-router": /^kube_router_/,
    macvlan: /^(macvlan_|enable_nat_default_gateway)/,
    weave: /^weave_/,
  };
  for (const [name, pattern] of Object.entries(unused)) if (name !== plugin) source.drop(pattern);
  if (source.peek("container_manager") === "containerd") source.drop(/^(docker|crio)_/);
  else source.leave("container_manager", "Slipway runs containerd");
  if (String(source.peek("ipv6_stack")) !== "true" && String(source.peek("enable_dual_stack_networks")) !== "true")
    source.drop(/_ipv6$/);
  // Slipway encrypts Secrets and runs etcd in its own way, whatever these say.
  source.drop(/^(nodelocaldns_|enable_nodelocaldns_|kube_encrypt_secret_data$|etcd_(deployment_type|member_name)$)/);
  if (source.isOn("enable_nodelocaldns"))
    left.push("kubespray runs a DNS cache on each node, and Slipway does not. Pods ask CoreDNS itself.");
  const etcd = {
    "heartbeat-interval": source.text("etcd_heartbeat_interval"),
    "election-timeout": source.text("etcd_election_timeout"),
    "quota-backend-bytes": source.changed("etcd_quota_backend_bytes")?.toString(),
  };
  const config = {
    "slipway:kubernetes": kubernetesOf(source, cni),
    "slipway:addons": addonsOf(source),
    "slipway:etcd": { extraArgs: etcd },
    "slipway:containerd": { registries: registriesOf(source) },
    "slipway:downloads": downloadsOf(source),
  };
  return { config, left };
}

export const kubespray: Tool = {
  name: "kubespray",
  defaults: KUBESPRAY_DEFAULTS,
  roles: { "control-plane": ["kube_control_plane"], etcd: ["etcd"], worker: ["kube_node"] },
  hostOf(source) {
    const address = source.text("ip");
    if (source.peek("access_ip") === address) source.take("access_ip");
    const own = {
      labels: source.mapping("node_labels"),
      taints: source.list("node_taints"),
      dataDir: dataDirOf(source, "containerd_storage_dir", "etcd_data_dir"),
    };
    return {
      name: source.text("kube_override_hostname"),
      address,
      own,
      kubelet: kubeletOf(source),
      settings: settingsOf(source),
    };
  },
  clusterOf,
};

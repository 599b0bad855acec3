import { DERIVED } from "./leftovers";

const each = (names: string, value: unknown): Record<string, unknown> =>
  Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, value]),
  );

/** Those of the variables that are converted, and of those that kubespray's sample inventory sets. */
export const KUBESPRAY_DEFAULTS = {
  ...{
    kube_network_plugin: "calico",
    kube_pods_subnet: "10.233.64.0/18",
    kube_service_addresses: "10.233.0.0/18",
    kube_network_node_prefix: 24,
  },
  ...{
    kube_proxy_mode: "ipvs",
    kube_proxy_scheduler: "rr",
    flannel_backend_type: "vxlan",
    cluster_name: "cluster.local",
    dns_domain: "{{ cluster_name }}",
  },
  ...{ kube_apiserver_port: 6443, kube_apiserver_node_port_range: "30000-32767", event_ttl_duration: "1h0m0s" },
  ...{ audit_log_maxage: 30, audit_log_maxbackups: 10, audit_log_maxsize: 100 },
  ...{
    kube_pod_security_default_enforce: "baseline",
    kube_pod_security_default_warn: "restricted",
    kube_pod_security_default_audit: "restricted",
  },
  ...{
    kubelet_max_pods: 110,
    kubelet_pod_pids_limit: -1,
    kubelet_fail_swap_on: true,
    kubelet_logfiles_max_nr: 5,
    kubelet_logfiles_max_size: "10Mi",
  },
  ...{ kubelet_shutdown_grace_period: "60s", kubelet_shutdown_grace_period_critical_pods: "20s" },
  ...{
    kube_cpu_reserved: "100m",
    kube_memory_reserved: "256Mi",
    kube_ephemeral_storage_reserved: "500Mi",
    kube_pid_reserved: 1000,
  },
  ...{
    system_cpu_reserved: "500m",
    system_memory_reserved: "512Mi",
    system_ephemeral_storage_reserved: "500Mi",
    system_pid_reserved: 1000,
  },
  ...{ etcd_heartbeat_interval: 250, etcd_election_timeout: 5000, etcd_quota_backend_bytes: 2147483648 },
  ...{
    etcd_data_dir: "/var/lib/etcd",
    containerd_storage_dir: "/var/lib/containerd",
    etcd_deployment_type: "host",
    container_manager: "containerd",
  },
  ...{ local_path_provisioner_claim_root: "/opt/local-path-provisioner", metallb_namespace: "metallb-system" },
  ntp_servers: [0, 1, 2, 3].map((number) => `${number}.pool.ntp.org iburst`),

  ...{
    bin_dir: "/usr/local/bin",
    kube_config_dir: "/etc/kubernetes",
    local_release_dir: "/tmp/releases",
    retry_stagger: 5,
    kube_log_level: 2,
  },
  ...{
    kube_owner: "kube",
    kube_cert_group: "kube-cert",
    k8s_image_pull_policy: "IfNotPresent",
    kube_api_anonymous_auth: true,
  },
  ...{
    loadbalancer_apiserver_port: 6443,
    loadbalancer_apiserver_healthcheck_port: 8081,
    loadbalancer_apiserver_localhost: true,
  },
  ...{
    ndots: 2,
    dns_mode: "coredns",
    resolvconf_mode: "host_resolvconf",
    coredns_k8s_external_zone: "k8s_external.local",
    enable_nodelocaldns: true,
  },
  ...{
    calico_cni_name: "k8s-pod-network",
    calico_pool_blocksize: 26,
    calico_network_backend: "vxlan",
    calico_ipip_mode: "Never",
  },
  ...each(
    `allow_unsupported_distribution_setup argocd_enabled auto_renew_certificates cephfs_provisioner_enabled cert_manager_enabled cilium_l2announcements
    deploy_netchecker enable_coredns_k8s_endpoint_pod_names enable_coredns_k8s_external enable_dual_stack_networks gateway_api_enabled helm_enabled
    ingress_alb_enabled ingress_nginx_enabled ipv6_stack kata_containers_enabled krew_enabled kube_encrypt_secret_data kube_network_plugin_multus
    kube_proxy_strict_arp kube_webhook_token_auth kube_webhook_token_auth_url_skip_tls_verify local_volume_provisioner_enabled
    no_proxy_exclude_workers node_feature_discovery_enabled persistent_volumes_enabled podsecuritypolicy_enabled rbd_provisioner_enabled
    registry_enabled remove_anonymous_access unsafe_show_logs volume_cross_zone_attachment`,
    false,
  ),
  ...each(
    `credentials_dir default_kubelet_config_dir krew_root_dir kube_apiserver_ip kube_cert_dir kube_manifest_dir kube_proxy_nodeport_addresses kube_script_dir
    kube_token_dir kubeadm_certificate_key kubeadm_patches_dir metallb_speaker_enabled skydns_server skydns_server_secondary`,
    DERIVED,
  ),
};

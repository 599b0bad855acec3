import { existsSync, readdirSync } from "node:fs";
import { converted, convertedAt } from "../support/convert";
import { needing, shared } from "../support/needs";
import { Project } from "../support/project";
import { problemsOf } from "../support/stacks";

const HOSTS =
  "[kube_control_plane]\nm1 ansible_host=10.0.0.1\n[kube_node]\nw1 ansible_host=10.0.0.2\n[all:vars]\nkube_version=1.34.3\n";
const withVariables = (text, more = {}) => converted({ "hosts.ini": HOSTS, "group_vars/all.yml": text, ...more });

test("each of kubespray's settings that has a key is carried, and none of those is listed", async () => {
  const { load, left } = await withVariables(`
cluster_name: k8s.local
kube_oidc_auth: yes
kube_oidc_url: https://login.{{ site }}
kube_oidc_client_id: cluster
site: example.com
kube_memory_reserved: 1Gi
kube_feature_gates: [ContextualLogging=false]
kube_kubeadm_apiserver_extra_args: { service-node-port-range: 31000-32000, request-timeout: 2m }
kubelet_custom_flags: ["--v=3"]
kube_vip_enabled: true
kube_vip_address: 10.0.0.9
metallb_enabled: true
metallb_config: { layer2: [own], address_pools: { own: { ip_range: [10.0.0.200-10.0.0.210], auto_assign: true } } }
local_path_provisioner_enabled: "true"
additional_sysctl: [{ name: vm.swappiness, value: 1 }]
containerd_storage_dir: /data/containerd
etcd_data_dir: /data/etcd
coredns_external_zones: [{ zones: ["corp.example:53"], nameservers: [10.0.0.53] }]
ansible_ssh_common_args: -o StrictHostKeyChecking=no -J gate@gate.example.com:2200
bin_dir: /usr/local/bin
helm_enabled: "no"
`);
  const { kubernetes, addons, hosts } = load();
  expect(kubernetes).toMatchObject({
    ...{
      nodePortRange: "31000-32000",
      endpoint: { virtualIp: "10.0.0.9" },
      featureGates: { ContextualLogging: false },
    },
    dns: { domain: "k8s.local", zones: { "corp.example": ["10.0.0.53"] } },
    apiServer: {
      extraArgs: { "request-timeout": "2m" },
      oidc: { issuer: "https://login.example.com", usernamePrefix: "https://login.example.com#", groupsPrefix: "" },
    },
  });
  expect(addons).toMatchObject({
    metrics: { enabled: false },
    storage: { path: "/opt/local-path-provisioner" },
    loadBalancer: { addresses: ["10.0.0.200-10.0.0.210"] },
  });
  expect(hosts[1]).toMatchObject({
    ...{ dataDir: "/data", kubeletArgs: { v: "3" }, kubeletConfig: { kubeReserved: { memory: "1Gi", cpu: "100m" } } },
    ...{
      settings: { sysctls: { "vm.swappiness": "1" } },
      ssh: { jump: { address: "gate.example.com", user: "gate", port: 2200 } },
    },
  });
  expect(left).toEqual([
    expect.stringMatching(/^kube_vip_address: "10.0.0.9". .*port 8443/),
    expect.stringMatching(/^site: "example.com"/),
  ]);
});

test("a misspelt network is refused, and an empty one does not become Flannel", async () => {
  expect((await withVariables("kube_network_plugin: flanel")).load).toThrow('"flanel" is not valid');
  expect((await withVariables('kube_network_plugin: ""')).load().kubernetes.cni).toBe("none");
});

test("no secret is copied or shown, and no vault is opened", async () => {
  const { config, left } = await withVariables(
    `https_proxy: http://user:hunter2@proxy:3128
containerd_registry_auth: [{ registry: r.example.com, username: deploy, password: hunter2 }]
own_command: tool --token=hunter2
kube_pods_subnet: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132`,
    { "host_vars/m1/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n3132\n" },
  );
  expect(JSON.stringify([config, left])).not.toContain("hunter2");
  expect(config["slipway:downloads"].proxy).toBe("http://proxy:3128");
  expect(left.join("\n")).toMatch(
    /vault.yml is encrypted.*\nkube_pods_subnet: "\[encrypted\]".*\ncontainerd_registry_auth: .*\nhttps_proxy: /,
  );
  expect(config["slipway:kubernetes"].podSubnet).toBe("[encrypted]");
});

test("a template that only Ansible could work out is refused by check, and no default takes its place", async () => {
  const { load } = await withVariables(
    `kube_pods_subnet: "{{ ranges | first }}"\nkube_network_plugin: "{{ lookup('env', 'CNI') }}"`,
  );
  expect(problemsOf(load).map((problem) => problem.split(": ")[0])).toEqual([
    "slipway:kubernetes.podSubnet",
    "slipway:kubernetes.cni",
  ]);
});

test("a value that differs between hosts, a host with no role and two of one name are all told", async () => {
  const { load, left } = await converted(
    {
      "hosts.ini": `${HOSTS}[kube_node]\nW_1 ansible_host=10.0.0.3 kube_proxy_mode=iptables\nw-1 ansible_host=10.0.0.4\n[nfs]\nstore\n`,
      "inventory.ini": "",
    },
    "hosts.ini",
  );
  expect(load().hosts.map(({ name, address }) => `${name} ${address}`)).toEqual([
    "m1 10.0.0.1",
    "w-1 10.0.0.3",
    "w-1-2 10.0.0.4",
    "w1 10.0.0.2",
  ]);
  expect(left).toEqual([
    "The host store is left out, since its groups (nfs) give it no role.",
    "The node W_1 is named w-1, since Kubernetes would refuse its name.",
    "The node w-1 is named w-1-2, since another has its name.",
    `On W_1, kube_proxy_mode: "iptables". A stack has one value, which is m1's: "ipvs".`,
  ]);
});

test("neither an inventory script nor a plugin beside it is run", async () => {
  const project = new Project();
  const [script, plugin] = [
    `#!/bin/sh\ntouch ${project.path("ran")}\necho '{}'\n`,
    `#!\nopen("${project.path("ran")}", "w")\n`,
  ];
  await expect(converted({ hosts: script })).rejects.toThrow(/Ansible cannot read it|has no host/);
  await converted({
    hosts: HOSTS,
    "vars_plugins/own.py": plugin,
    "ansible.cfg": "[defaults]\nvault_password_file=run\n",
    run: script,
  });
  expect(existsSync(project.path("ran"))).toBe(false);
  project.remove();
});

test("kubeasz's config.yml wins over its hosts, and its nodes keep their names", async () => {
  const hosts = `[etcd]\n10.0.0.1\n[kube_master]\n10.0.0.1 k8s_nodename='master_01'\n[kube_node]\n10.0.0.2\n[all:vars]\nk8s_nodename=''
CLUSTER_NETWORK="flannel"\nPROXY_MODE="ipvs"\nMAX_PODS=50\nbin_dir="/opt/kube/bin"\n`;
  const { load, left } = await converted({
    hosts,
    "config.yml": 'K8S_VER: "1.34.1"\nMAX_PODS: 60\nprom_install: "yes"\nnfs_path: /a\n',
  });
  expect(load().kubernetes).toMatchObject({
    version: "1.34.1",
    method: "binary",
    cni: "flannel",
    podSubnet: "172.20.0.0/16",
    serviceSubnet: "10.68.0.0/16",
  });
  expect(load().hosts.map(({ name, kubeletConfig }) => `${name} ${kubeletConfig.maxPods}`)).toEqual([
    "k8s-10-0-0-2 60",
    "master-01 60",
  ]);
  expect(left).toEqual(['prom_install: "yes". Install it as a module.']);
});

test.each([
  ["apiVersion: kubeone.k8c.io/v1beta2\nkind: KubeOneCluster\n", /a KubeOne file.*slipway import/],
  ["apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n", /a kubeadm configuration.*slipway import/],
  ["apiVersion: v1\nbaseDomain: example.com\n", /OpenShift's installer.*--example openshift/],
  ["[kube_node]\nnode[1:99999999]\n", /too many hosts/],
  ["[kube_node]\nw1 novalue\n", /Ansible cannot read it.*novalue/],
])("%j is named for what it is", (text, message) => expect(converted({ hosts: text })).rejects.toThrow(message));

needing("../shared")("the case", () => {
  const kubernetes =
    (wanted) =>
    ({ load }) =>
      expect(load().kubernetes).toMatchObject(wanted);
  const says =
    (pattern) =>
    ({ left }) =>
      expect(left.join("\n")).toMatch(pattern);
  const hosts =
    (...wanted) =>
    ({ load }) =>
      expect(load().hosts).toMatchObject(wanted);
  const labelled = { labels: { "example.com/site": "east" }, kubeletConfig: { maxPods: 60 } };
  const CASES = {
    "backup-file": [kubernetes({ podSubnet: "10.50.0.0/16" })],
    "child-group-wins": [hosts({}, { ssh: { user: "gpuadmin" } })],
    cilium: [kubernetes({ cni: "none" }), says(/install cilium yourself/)],
    "host-port": [
      hosts({ address: "192.0.2.11", ssh: { port: 2222 } }, { address: "192.0.2.21", ssh: { port: 2222 } }),
    ],
    "ini-list": [kubernetes({ apiServer: { extraSans: ["192.0.2.100", "api.example.com"] } })],
    "k0s-keys": [kubernetes({ kubeProxy: { mode: "none" }, nodePortRange: "20000-32767" })],
    "k0s-second-document": [kubernetes({ cni: "calico", podSubnet: "10.50.0.0/16", serviceSubnet: "10.60.0.0/16" })],
    "k0s-ssh-name": [
      ({ config }) => expect(config["slipway:hosts"]["cp-1.example.com"].ssh.address).toBe("cp-1.example.com"),
      ({ load }) => expect(problemsOf(load)).toEqual([expect.stringContaining("Give the host's IPv4 address")]),
    ],
    "k0s-taint": [
      hosts({ taints: [{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }] }, { taints: [] }),
    ],
    "kubespray-defaults": [
      kubernetes({
        cni: "calico",
        podSubnet: "10.233.64.0/18",
        serviceSubnet: "10.233.0.0/18",
        kubeProxy: { mode: "ipvs" },
      }),
    ],
    "kubespray-keys": [
      kubernetes({
        cni: "none",
        kubeProxy: { mode: "none" },
        apiServer: { eventTtl: "2h" },
        controllerManager: { extraArgs: { "node-cidr-mask-size": "25" } },
      }),
      hosts(labelled, labelled),
      ({ load }) => expect(load().downloads.proxy).toBe("http://proxy.example.com:3128"),
    ],
    "port-behind-balancer": [
      says(/kube_apiserver_port: 7443. .*listen on 6443/),
      kubernetes({ endpoint: { port: 443 } }),
    ],
    "unknown-group": [says(/group kube_control_planes is not understood.*cp-2/)],
  };

  test.each(Object.keys(CASES))("%s has its right result", async (name) => {
    const result = await convertedAt(shared(`faults/cases/init-${name}`));
    for (const check of CASES[name]) check(result);
  });

  test("other-format is named, and no case is left out", async () => {
    await expect(convertedAt(shared("faults/cases/init-other-format/cluster.yaml"))).rejects.toThrow(
      "it is a KubeKey file, which is not converted",
    );
    const names = readdirSync(shared("faults/cases")).flatMap((name) => /^init-(.*)/.exec(name)?.[1] ?? []);
    expect(names.filter((name) => !(name in CASES))).toEqual(["other-format"]);
  });
});

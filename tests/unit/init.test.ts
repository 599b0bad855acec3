import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { checkStackFile } from "../../core/config";
import { jsonSchema } from "../../core/config/json-schema";
import { ROOT } from "../support/needs";
import { Project, refused, succeed } from "../support/project";

let project;
beforeEach(() => {
  project = new Project();
  for (const name of ["Pulumi.yaml", "program.js", "package.json"]) rmSync(project.path(name));
});
afterEach(() => project.remove());

async function convert(from, files) {
  for (const [name, text] of Object.entries(files)) project.write(name, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  const said = await succeed(project.slipway("init", "--from", from));
  expect(said).not.toMatch(/hunter2|needs your hand/);
  const cluster = checkStackFile(project.path("Pulumi.prod.yaml"));
  const hosts = cluster.hosts.map(
    ({ name, address, roles, ssh }) => `${name} ${address} ${roles} ${ssh.user}@${ssh.address}`,
  );
  return {
    ...cluster,
    hosts,
    jump: cluster.hosts[0].ssh.jump,
    left: [...said.matchAll(/^ {2}- (.*)/gm)].map(([, each]) => each),
  };
}

const VARIABLES = {
  "site/group_vars/k8s_cluster/main.yml":
    'kube_version: v1.34.3\nkube_network_plugin: cilium\nkube_pods_subnet: 10.233.64.0/18\ncluster_name: k8s.local\ndns_domain: "{{ cluster_name }}"\n',
  "site/group_vars/all.yml": "ansible_user: ops\nansible_become_password: hunter2\n",
};

test.each([
  [
    "inventory.ini",
    `bastion ansible_host=gate.example.com
[kube_control_plane]
m1 ansible_host=192.0.2.1 ip=10.0.0.1 etcd_member_name=one # the first
[etcd:children]
kube_control_plane
[kube-node]
10.0.0.[2:3]
`,
  ],
  [
    "hosts.yaml",
    `all:
  hosts:
    bastion: { ansible_host: gate.example.com }
    m1: { ansible_host: 192.0.2.1, ip: 10.0.0.1, etcd_member_name: one }
  children:
    kube_control_plane: { hosts: { m1: } }
    etcd: { children: { kube_control_plane: } }
    kube_node: { hosts: { 10.0.0.2: , 10.0.0.3: } }
`,
  ],
])("kubespray's %s is converted, with a list of what is not", async (name, text) => {
  expect(await convert("site", { ...VARIABLES, [`site/${name}`]: text })).toMatchObject({
    hosts: [
      "m1 10.0.0.1 control-plane,etcd ops@192.0.2.1",
      "node-10-0-0-2 10.0.0.2 worker ops@10.0.0.2",
      "node-10-0-0-3 10.0.0.3 worker ops@10.0.0.3",
    ],
    jump: { address: "gate.example.com" },
    kubernetes: { version: "1.34.3", method: "kubeadm", podSubnet: "10.233.64.0/18", dns: { domain: "k8s.local" } },
    left: ["m1: etcd_member_name", "ansible_become_password", "kube_network_plugin", "dns_domain"],
  });
});

test("kubeasz's hosts and config.yml are converted", async () => {
  const hosts = `[etcd]\n10.0.0.1\n[kube_master]\n10.0.0.1 k8s_nodename='master-01'\n[kube_node]\n10.0.0.2 k8s_nodename='worker-01'
[harbor]\n10.0.0.8 NEW_INSTALL=false\n[all:vars]\nCLUSTER_NETWORK="calico"\nPROXY_MODE="ipvs"\nCLUSTER_CIDR="172.20.0.0/16"\nbin_dir="/opt/kube/bin"\n`;
  expect(await convert("k8s/hosts", { "k8s/hosts": hosts, "k8s/config.yml": 'K8S_VER: "1.34.1"\n' })).toMatchObject({
    hosts: ["master-01 10.0.0.1 control-plane,etcd undefined@10.0.0.1", "worker-01 10.0.0.2 worker undefined@10.0.0.2"],
    kubernetes: {
      version: "1.34.1",
      method: "binary",
      cni: "calico",
      podSubnet: "172.20.0.0/16",
      kubeProxy: { mode: "ipvs" },
    },
    left: ["the host 10.0.0.8, which is no control plane, etcd member or node", "bin_dir"],
  });
});

test("a k0sctl.yaml is converted", async () => {
  const text = `apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
spec:
  hosts:
    - { role: controller+worker, hostname: one, privateAddress: 10.0.0.1, ssh: { address: 192.0.2.1, user: ops }, installFlags: [--debug] }
  k0s:
    version: v1.34.2+k0s.0
    config: { spec: { network: { provider: kuberouter, serviceCIDR: 10.96.0.0/16 } } }
`;
  expect(await convert("k0sctl.yaml", { "k0sctl.yaml": text })).toMatchObject({
    hosts: ["one 10.0.0.1 control-plane,etcd,worker ops@192.0.2.1"],
    kubernetes: { version: "1.34.2", serviceSubnet: "10.96.0.0/16" },
    left: ["one: installFlags", "spec.k0s.config.spec.network.provider"],
  });
});

test("init writes nothing if a file is in its way, or the example is unknown", async () => {
  expect(await refused(project.slipway("init", "--example", "nothing"))).toContain("Use one of air-gapped");
  project.write("Pulumi.prod.yaml", "mine");
  expect(await refused(project.slipway("init", "--example", "proxmox"))).toContain("Pulumi.prod.yaml: it exists");
  expect(existsSync(project.path("Pulumi.yaml"))).toBe(false);
});

test("stack.schema.json is what npm run format writes, and reaches into hosts", () => {
  const schema = JSON.parse(readFileSync(join(ROOT, "stack.schema.json"), "utf8"));
  expect(schema).toEqual(jsonSchema());
  expect(schema.properties.config.properties["slipway:hosts"].additionalProperties.properties.roles.examples).toContain(
    "worker",
  );
});

/** A made-up site, and the forms in which people write one down. */
import fc from "fast-check";
import { stringify } from "yaml";

const GROUPS = { "control-plane": "kube_control_plane", etcd: "etcd", worker: "kube_node" };
const OLD_GROUPS = { ...GROUPS, "control-plane": "kube-master", worker: "kube-node" };

const login = fc.record({ user: fc.constantFrom("ops", "deploy", "ci.bot"), port: fc.constantFrom(22, 2222, 65000) });
const labels = fc.dictionary(
  fc.constantFrom("zone", "example.com/rack"),
  fc.constantFrom("east", "no", "1.30", "010"),
  { noNullPrototype: true },
);
const entry = fc.record({ login: fc.option(login), labels, isBehindNat: fc.boolean(), isWorkerToo: fc.boolean() });

/** The site has one login, its workers may have another, and any host its own. */
export const sites = fc
  .record({
    login,
    ofWorkers: fc.option(login),
    controlPlanes: fc.constantFrom(1, 3),
    entries: fc.array(entry, { minLength: 4, maxLength: 6 }),
  })
  .map(({ login, ofWorkers, controlPlanes, entries }) => {
    const hosts = entries.map(({ login: own, labels, isBehindNat, isWorkerToo }, index) => {
      const roles = index >= controlPlanes ? ["worker"] : ["control-plane", "etcd", ...(isWorkerToo ? ["worker"] : [])];
      const address = `10.0.0.${index + 1}`;
      const ssh = {
        address: isBehindNat ? `192.0.2.${index + 1}` : address,
        ...(own ?? (roles.includes("worker") ? ofWorkers : null) ?? login),
      };
      return { name: `node${String(index + 8).padStart(2, "0")}`, address, roles, labels, ssh, own };
    });
    return { login, ofWorkers, hosts };
  });

const loginVariables = (given) => (given ? { ansible_user: given.user, ansible_port: given.port } : {});
const variablesOf = ({ address, ssh, own, labels }) => ({
  ansible_host: ssh.address,
  ...(ssh.address !== address && { ip: address }),
  ...loginVariables(own),
  node_labels: labels,
});
const membersOf = ({ hosts }, role) => hosts.filter(({ roles }) => roles.includes(role)).map(({ name }) => name);
const yaml = (value) => stringify(value, { version: "1.1" });
const shared = (site) => ({ ...loginVariables(site.login), kube_version: "v1.34.3" });
const iniLines = (variables, quote = "") =>
  Object.entries(variables).map(
    ([key, value]) => `${key}=${typeof value === "object" ? quote + JSON.stringify(value) + quote : value}`,
  );
const iniGroups = (site, groups) =>
  Object.entries(groups).flatMap(([role, group]) => [`[${group}]`, ...membersOf(site, role)]);

function tree(site) {
  const groupOf = (role) => ({ hosts: Object.fromEntries(membersOf(site, role).map((name) => [name, null])) });
  const children = { kube_control_plane: groupOf("control-plane"), etcd: { children: { kube_control_plane: null } } };
  const kube_node = {
    children: { pool: { ...groupOf("worker"), vars: loginVariables(site.ofWorkers) } },
    vars: loginVariables(site.login),
  };
  return {
    all: {
      hosts: Object.fromEntries(site.hosts.map((host) => [host.name, variablesOf(host)])),
      vars: shared(site),
      children: { ...children, kube_node },
    },
  };
}

/** Each gives a folder's files. */
export const FORMS = {
  "INI with its variables inline": (site) => ({
    "inventory.ini": [
      ...site.hosts.map((host) => `${host.name} ${iniLines(variablesOf(host), "'").join(" ")}  # a comment`),
      ...iniGroups(site, GROUPS),
      ...["[all:vars]", ...iniLines(shared(site)), "[kube_node:vars]", ...iniLines(loginVariables(site.ofWorkers))],
    ].join("\n"),
  }),
  "INI with a range, old group names, and folders of variables": (site) => ({
    hosts: [`node[08:${String(site.hosts.length + 7).padStart(2, "0")}]`, ...iniGroups(site, OLD_GROUPS)].join("\n"),
    "group_vars/k8s_cluster/main.yml": yaml(shared(site)),
    "group_vars/k8s_cluster/main.yml.bak": yaml({ ansible_user: "stale" }),
    "group_vars/kube_node.yaml": yaml(loginVariables(site.ofWorkers)),
    ...Object.fromEntries(site.hosts.map((host) => [`host_vars/${host.name}`, yaml(variablesOf(host))])),
  }),
  "YAML with a child group": (site) => ({ "hosts.yaml": yaml(tree(site)) }),
  "JSON, as ansible-inventory's own plugin reads it": (site) => ({ "inventory.yml": JSON.stringify(tree(site)) }),
  "k0sctl.yaml": (site) => {
    const hosts = site.hosts.map(({ name, address, roles, labels, ssh }) => ({
      ...{ hostname: name, privateAddress: address, ssh, noTaints: true },
      role: roles.length === 1 ? "worker" : roles.length === 2 ? "controller" : "controller+worker",
      installFlags: Object.entries(labels).map(
        ([key, value], index) => `--labels${index ? "=" : " "}"${key}=${value}"`,
      ),
    }));
    return {
      "k0sctl.yaml": yaml({
        apiVersion: "k0sctl.k0sproject.io/v1beta1",
        kind: "Cluster",
        spec: { hosts, k0s: { version: "v1.34.3+k0s.0" } },
      }),
    };
  },
};

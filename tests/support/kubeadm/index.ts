/** A cluster that plain `kubeadm init` and `join` have built, with a balancer and a network of its user's own. */
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { artifactsOf, kubernetesArtifact } from "../../../core/supply/artifacts";
import { ARCHITECTURE } from "../../../core/supply/source";
import { gatewayOf } from "../bench";
import { ADDRESS, OLD_VERSIONS } from "../layouts";
import { attempt, succeed } from "../project";
import { NETWORK_IMAGE, publishKubeadmImages } from "./images";

export const BALANCER = "10.6.0.5";
export const KUBEADM_VERSIONS = { ...OLD_VERSIONS, etcd: "3.5.36" };
const SCRIPT = readFileSync(join(__dirname, "host.sh"), "utf8");
const NET_ADMIN = { privileged: false, capabilities: { add: ["NET_ADMIN", "NET_RAW"] } };

const NETWORK = `echo '{ "Network": "10.244.0.0/16", "Backend": { "Type": "vxlan" } }' >/net.json
until flanneld --kube-subnet-mgr --net-config-path /net.json --ip-masq; do sleep 1; done &
until [ -s /run/flannel/subnet.env ]; do sleep 1; done
range=$(sed -n 's|^FLANNEL_SUBNET=\\(.*\\)\\.1/|\\1.0/|p' /run/flannel/subnet.env)
echo '{ "cniVersion": "1.0.0", "name": "own", "plugins": [{ "type": "bridge", "bridge": "cni0", "mtu": 1450, "isDefaultGateway": true,
  "ipam": { "type": "host-local", "ranges": [[{ "subnet": "'$range'" }]] } }] }' >/etc/cni/net.d/10-own.conflist
wait`;

/** Flannel in a DaemonSet, which reaches the API through its Service, with a token of its own. */
function network() {
  const [name, namespace] = ["own-network", "kube-system"];
  const [metadata, labels, rbac] = [{ name, namespace }, { app: name }, "rbac.authorization.k8s.io/v1"];
  const field = (variable, fieldPath) => ({ name: variable, valueFrom: { fieldRef: { fieldPath } } });
  const folders = { run: "/run/flannel", cni: "/etc/cni/net.d" };
  const container = {
    ...{ name, image: NETWORK_IMAGE, command: ["sh", "-c", NETWORK], securityContext: NET_ADMIN },
    env: [field("POD_NAME", "metadata.name"), field("POD_NAMESPACE", "metadata.namespace")],
    volumeMounts: Object.entries(folders).map(([volume, mountPath]) => ({ name: volume, mountPath })),
  };
  const spec = {
    ...{ hostNetwork: true, serviceAccountName: name, tolerations: [{ operator: "Exists" }], containers: [container] },
    volumes: Object.entries(folders).map(([volume, path]) => ({ name: volume, hostPath: { path } })),
  };
  const rules = [
    { apiGroups: [""], resources: ["pods", "nodes", "nodes/status"], verbs: ["get", "list", "watch", "patch"] },
  ];
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    { apiVersion: rbac, kind: "ClusterRole", metadata: { name }, rules },
    {
      ...{ apiVersion: rbac, kind: "ClusterRoleBinding", metadata: { name } },
      ...{ roleRef: { kind: "ClusterRole", name }, subjects: [{ kind: "ServiceAccount", ...metadata }] },
    },
    {
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata,
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
  ];
}

/** Names with an m are control planes. The bench's kubectl has kubeadm's own admin.conf. */
export async function buildKubeadmCluster(bench, names) {
  await publishKubeadmImages(KUBEADM_VERSIONS);
  await bench.makeHosts({ balancer: BALANCER, ...Object.fromEntries(names.map((name) => [name, ADDRESS[name]])) });
  const mirror = `http://${gatewayOf(BALANCER)}:8700`;
  const urlOf = ({ url }) => url.replace("https:/", mirror).replaceAll("{arch}", ARCHITECTURE);
  const { kubernetes: version, etcd, pause } = KUBEADM_VERSIONS;
  const settings = Object.entries({
    ...{ endpoint: BALANCER, mirror, version, etcd, pause, plugins: urlOf(artifactsOf(KUBEADM_VERSIONS).cniPlugins) },
    programs: urlOf(kubernetesArtifact(version, "kubelet")).replace(/\/kubelet$/, ""),
  }).map((pair) => pair.join("="));
  const on = (address, ...words) =>
    succeed(
      attempt(bench.machine(address).exec("env", ...settings, `address=${address}`, "bash", "-s", ...words), {
        input: SCRIPT,
      }),
    );

  const addressesOf = (letter) => names.filter((name) => name.startsWith(letter)).map((name) => ADDRESS[name]);
  const [controlPlanes, workers, key] = [addressesOf("m"), addressesOf("w"), randomBytes(32).toString("base64")];
  await Promise.all([
    bench.install(BALANCER, "haproxy").then(() => on(BALANCER, "balance", ...controlPlanes)),
    ...[...controlPlanes, ...workers].map(async (address) => {
      await bench.install(address, "curl ca-certificates iproute2 iptables containerd");
      await on(address, "prepare");
      if (controlPlanes.includes(address)) await on(address, "encrypt", key);
    }),
  ]);
  const admin = bench.write("admin.conf", await on(controlPlanes[0], "init"));
  const kubectl = (words, options) => succeed(bench.run(["kubectl", "--kubeconfig", admin, ...words], options));
  const unprivileged = {
    spec: { template: { spec: { containers: [{ name: "kube-proxy", securityContext: NET_ADMIN }] } } },
  };
  await kubectl(["patch", "--namespace=kube-system", "daemonset/kube-proxy", "--patch", JSON.stringify(unprivileged)]);
  await kubectl(["apply", "-f", "-"], {
    input: network()
      .map((object) => JSON.stringify(object))
      .join("\n"),
  });
  for (const address of controlPlanes.slice(1)) await on(address, "join", "control-plane");
  await Promise.all(workers.map((address) => on(address, "join", "worker")));
  await kubectl(["wait", "--for=condition=Ready", "nodes", "--all", "--timeout=300s"]);
  await kubectl(["rollout", "status", "--namespace=kube-system", "deployment/coredns", "--timeout=300s"]);
  bench.env.KUBECONFIG = admin;
}

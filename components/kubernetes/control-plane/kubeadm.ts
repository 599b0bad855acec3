import { posix } from "node:path";
import type { Cluster, Host, Text } from "../../../core/config";
import { apiServerPort, publicEndpoint } from "../../../core/config/endpoint";
import { CONTROL_PLANE_PROGRAMS } from "../../../core/supply/artifacts";
import { toYaml } from "../../../core/steps/objects";
import type { HostFile } from "../../../core/steps/spec";
import { PKI, controlPlaneFlags, etcdServers } from "./flags";

const API_VERSION = "kubeadm.k8s.io/v1beta4";
const PATCHES = "/etc/kubernetes/patches";
const REPEATED = `${PATCHES}/kube-apiserver-repeated+json.json`;
const CRI_SOCKET = "unix:///run/containerd/containerd.sock";
/** These come from the InitConfiguration, since the rest is shared by all control planes. */
const OWN_FLAGS = ["advertise-address", "secure-port"];

/** A unit sees the whole host, so a pod gets each path that its flags name. */
function volumes(flags: Text): object[] {
  const { "audit-log-path": log, "flex-volume-plugin-dir": _, ...read } = flags;
  const isMounted = (path: string): boolean => path.startsWith(`${PKI}/`) || path === flags.kubeconfig;
  const logs = log === undefined ? undefined : posix.dirname(log);
  const paths = new Set(Object.values(read).filter((value) => value.startsWith("/") && !isMounted(value)));
  return [...(logs === undefined ? [] : [logs]), ...[...paths].filter((path) => path !== logs)].map((path, index) => ({
    name: `slipway-${index}`,
    hostPath: path,
    mountPath: path,
    readOnly: path !== logs,
  }));
}

/** The kubelet would expand $(NAME) in an argument. */
const literal = (text: string): string => text.replaceAll("$", "$$$$");

function component(flags: Text): object {
  const extraArgs = Object.entries(flags)
    .filter(([name]) => !OWN_FLAGS.includes(name))
    .map(([name, value]) => ({ name, value: literal(value) }));
  return { extraArgs, extraVolumes: volumes(flags) };
}

/** Some releases of kubeadm sort a repeated flag by its values, so a patch puts these last. */
function repeatedFlags(flags: readonly string[]): HostFile[] {
  const added = flags.map((flag) => ({ op: "add", path: "/spec/containers/0/command/-", value: literal(flag) }));
  return flags.length === 0 ? [] : [{ path: REPEATED, content: JSON.stringify(added) }];
}

export function kubeadmFiles(cluster: Cluster, host: Host, repeated: readonly string[] = []): HostFile[] {
  const { version, podSubnet, serviceSubnet, dns } = cluster.kubernetes;
  const flags = controlPlaneFlags(cluster, host);
  const init = {
    apiVersion: API_VERSION,
    kind: "InitConfiguration",
    localAPIEndpoint: { advertiseAddress: host.address, bindPort: apiServerPort(cluster) },
    nodeRegistration: { name: host.name, criSocket: CRI_SOCKET },
    patches: { directory: PATCHES },
    // kubeadm makes the pods' startup probes from this. After its usual four minutes a slow API server is killed and begins again.
    timeouts: { controlPlaneComponentHealthCheck: "30m0s" },
  };
  const shared = {
    apiVersion: API_VERSION,
    kind: "ClusterConfiguration",
    kubernetesVersion: `v${version}`,
    controlPlaneEndpoint: publicEndpoint(cluster).replace("https://", ""),
    encryptionAlgorithm: "ECDSA-P256",
    networking: { podSubnet, serviceSubnet, dnsDomain: dns.domain },
    etcd: {
      external: {
        endpoints: etcdServers(cluster),
        caFile: `${PKI}/etcd/ca.crt`,
        certFile: `${PKI}/apiserver-etcd-client.crt`,
        keyFile: `${PKI}/apiserver-etcd-client.key`,
      },
    },
    apiServer: component(flags["kube-apiserver"]),
    controllerManager: component(flags["kube-controller-manager"]),
    scheduler: component(flags["kube-scheduler"]),
    dns: { disabled: true },
    proxy: { disabled: true },
  };
  // The script fills in a digest of all that the pod reads, so that a new certificate makes a new pod.
  const patches = CONTROL_PLANE_PROGRAMS.map((name) => ({
    path: `${PATCHES}/${name}.yaml`,
    content: toYaml({ spec: { containers: [{ name, env: [{ name: "SLIPWAY_DIGEST", value: "@digest@" }] }] } }),
  }));
  // No kubelet reads it, but kubeadm's own commands give up on a cluster that lacks it, here and in a ConfigMap.
  const instance = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    containerRuntimeEndpoint: CRI_SOCKET,
  };
  return [
    { path: "/etc/kubernetes/kubeadm.yaml", content: [init, shared].map(toYaml).join("---\n") },
    { path: "/var/lib/kubelet/instance-config.yaml", content: toYaml(instance) },
    ...patches,
    ...repeatedFlags(repeated),
  ];
}

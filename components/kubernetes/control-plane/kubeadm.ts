import { posix } from "node:path";
import type { Cluster, Flags, GivenFile, Host } from "../../../core/config";
import { apiServerPort, publicEndpoint } from "../../../core/config/endpoint";
import { pairsOf } from "../../../core/config/extra-args";
import { filesReadBy } from "../../../core/config/program-files";
import { CONTROL_PLANE_PROGRAMS } from "../../../core/supply/artifacts";
import { toYaml } from "../../../core/steps/objects";
import type { HostFile } from "../../../core/steps/spec";
import { PKI, etcdServers, type Program } from "./flags";

const API_VERSION = "kubeadm.k8s.io/v1beta4";
const PATCHES = "/etc/kubernetes/patches";
const CRI_SOCKET = "unix:///run/containerd/containerd.sock";
/** These come from the InitConfiguration, since the rest is shared by all control planes. */
const OWN_FLAGS = ["advertise-address", "secure-port"];

/** A unit sees the whole host, so a pod gets each path that its flags name. */
function volumes(program: Program, flags: Flags, given: readonly GivenFile[]): object[] {
  const { "audit-log-path": log, "flex-volume-plugin-dir": _, ...read } = flags;
  const isMounted = (path: string): boolean =>
    (path.startsWith(`${PKI}/`) && program !== "kube-scheduler") || path === flags.kubeconfig;
  const logs = log === undefined ? undefined : posix.dirname(String(log));
  const named = pairsOf(read).map(([, value]) => value);
  // A pod restarts for the files that its manifest names, so one of the user's that no flag names is always listed.
  const unnamed = given.map(({ path }) => path).filter((path) => !named.includes(path));
  const paths = new Set([...named.filter((value) => value.startsWith("/") && !isMounted(value)), ...unnamed]);
  return [...(logs === undefined ? [] : [logs]), ...[...paths].filter((path) => path !== logs)].map((path, index) => ({
    name: `slipway-${index}`,
    hostPath: path,
    mountPath: path,
    readOnly: path !== logs,
  }));
}

/** The kubelet would expand $(NAME) in an argument. */
const literal = (text: string): string => text.replaceAll("$", "$$$$");

/** Some releases of kubeadm sort a repeated flag by its values, so it is given only the first, and a patch adds the others. */
function repeatedFlags(program: Program, flags: Flags): HostFile[] {
  const later = Object.entries(flags).flatMap(([name, values]) =>
    [values]
      .flat()
      .slice(1)
      .map((value) => `--${name}=${value}`),
  );
  const added = later.map((flag) => ({ op: "add", path: "/spec/containers/0/command/-", value: literal(flag) }));
  return later.length === 0
    ? []
    : [{ path: `${PATCHES}/${program}-repeated+json.json`, content: JSON.stringify(added) }];
}

export function kubeadmFiles(cluster: Cluster, host: Host, flags: Readonly<Record<Program, Flags>>): HostFile[] {
  const { version, podSubnet, serviceSubnet, dns } = cluster.kubernetes;
  const component = (program: Program): object => ({
    extraArgs: Object.entries(flags[program])
      .filter(([name]) => !OWN_FLAGS.includes(name))
      .map(([name, values]) => ({ name, value: literal([values].flat()[0] ?? "") })),
    extraVolumes: volumes(program, flags[program], filesReadBy(cluster, host, program)),
  });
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
    apiServer: component("kube-apiserver"),
    controllerManager: component("kube-controller-manager"),
    scheduler: component("kube-scheduler"),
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
    ...CONTROL_PLANE_PROGRAMS.flatMap((program) => repeatedFlags(program, flags[program])),
  ];
}

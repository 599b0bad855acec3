import { withRole, type Cluster, type Flags, type Host, type Text } from "../../../core/config";
import { apiServerPort } from "../../../core/config/endpoint";
import { gateFlag } from "../../../core/config/feature-gates";
import { apiServerFiles } from "./api-server-files";
import { nodeMaskSize } from "../../../core/config/rules";
import { LOCAL_MEMBER, clientUrl } from "../etcd/render";
import { FRONT_PROXY_CLIENT } from "../../pki/leaves";
import type { CONTROL_PLANE_PROGRAMS } from "../../../core/supply/artifacts";

export type Program = (typeof CONTROL_PLANE_PROGRAMS)[number];

export const PKI = "/etc/kubernetes/pki";
export const kubeconfigPath = (name: string): string => `/etc/kubernetes/${name}.conf`;

/** Where every API server has a member beside it, each uses its own, so that a lost host stalls none of the others. */
export function etcdServers(cluster: Cluster): readonly string[] {
  const controlPlanes = withRole(cluster, "control-plane");
  const members = withRole(cluster, "etcd");
  const isStacked = controlPlanes.every((host) => host.roles.includes("etcd"));
  const useOwn = isStacked && (controlPlanes.length > 1 || members.length === 1);
  return cluster.etcd.external?.endpoints ?? (useOwn ? [LOCAL_MEMBER] : members.map(clientUrl));
}

function apiServer(cluster: Cluster, host: Host): Flags {
  const { serviceSubnet, nodePortRange, dns } = cluster.kubernetes;
  const { admissionPlugins, audit, eventTtl, extraArgs } = cluster.kubernetes.apiServer;
  return {
    "advertise-address": host.address,
    "secure-port": String(apiServerPort(cluster)),
    "tls-cert-file": `${PKI}/apiserver.crt`,
    "tls-private-key-file": `${PKI}/apiserver.key`,
    "client-ca-file": `${PKI}/ca.crt`,
    "enable-bootstrap-token-auth": "true",
    // The API server refuses to have both.
    ...(!("authorization-config" in extraArgs) && { "authorization-mode": "Node,RBAC" }),
    "enable-admission-plugins": [...new Set(["NodeRestriction", ...admissionPlugins])].join(","),
    "allow-privileged": "true",
    "etcd-servers": etcdServers(cluster).join(","),
    "etcd-cafile": `${PKI}/etcd/ca.crt`,
    "etcd-certfile": `${PKI}/apiserver-etcd-client.crt`,
    "etcd-keyfile": `${PKI}/apiserver-etcd-client.key`,
    "encryption-provider-config": `${PKI}/encryption.yaml`,
    "kubelet-certificate-authority": `${PKI}/ca.crt`,
    "kubelet-client-certificate": `${PKI}/apiserver-kubelet-client.crt`,
    "kubelet-client-key": `${PKI}/apiserver-kubelet-client.key`,
    "kubelet-preferred-address-types": "InternalIP",
    "enable-aggregator-routing": "true",
    "proxy-client-cert-file": `${PKI}/front-proxy-client.crt`,
    "proxy-client-key-file": `${PKI}/front-proxy-client.key`,
    "requestheader-client-ca-file": `${PKI}/front-proxy-ca.crt`,
    "requestheader-allowed-names": FRONT_PROXY_CLIENT,
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    "service-account-issuer": `https://kubernetes.default.svc.${dns.domain}`,
    "service-account-key-file": `${PKI}/sa.pub`,
    "service-account-signing-key-file": `${PKI}/sa.key`,
    "service-cluster-ip-range": serviceSubnet,
    "service-node-port-range": nodePortRange,
    "event-ttl": eventTtl,
    ...apiServerFiles(cluster).flags,
    "audit-log-path": audit.path,
    "audit-log-maxage": String(audit.maxAge),
    "audit-log-maxbackup": String(audit.maxBackup),
    "audit-log-maxsize": String(audit.maxSize),
    // The API server fails /readyz before it stops, so that HAProxy takes it out first, and does not wait a minute for watches.
    "shutdown-delay-duration": "3s",
    "shutdown-send-retry-after": "true",
    profiling: "false",
    ...extraArgs,
  };
}

function client({ kubernetes }: Cluster, name: string): Text {
  // With the API server's certificate, Prometheus can verify whom it gives its token to.
  const exposed = {
    "bind-address": "0.0.0.0",
    "tls-cert-file": `${PKI}/apiserver.crt`,
    "tls-private-key-file": `${PKI}/apiserver.key`,
  };
  return {
    kubeconfig: kubeconfigPath(name),
    "authentication-kubeconfig": kubeconfigPath(name),
    "authorization-kubeconfig": kubeconfigPath(name),
    "bind-address": "127.0.0.1",
    "leader-elect": "true",
    profiling: "false",
    ...(kubernetes.exposeMetrics && exposed),
  };
}

function controllerManager(cluster: Cluster): Flags {
  const { podSubnet, serviceSubnet, controllerManager } = cluster.kubernetes;
  return {
    ...client(cluster, "controller-manager"),
    controllers: "*,tokencleaner",
    "use-service-account-credentials": "true",
    "service-account-private-key-file": `${PKI}/sa.key`,
    "root-ca-file": `${PKI}/ca.crt`,
    "client-ca-file": `${PKI}/ca.crt`,
    "requestheader-client-ca-file": `${PKI}/front-proxy-ca.crt`,
    "cluster-signing-cert-file": `${PKI}/signer.crt`,
    // With no file called ca.key, kubeadm takes the CA for an external one and renews nothing.
    "cluster-signing-key-file": `${PKI}/signer.key`,
    "allocate-node-cidrs": "true",
    "cluster-cidr": podSubnet,
    "node-cidr-mask-size": String(nodeMaskSize(cluster)),
    "service-cluster-ip-range": serviceSubnet,
    ...controllerManager.extraArgs,
  };
}

/** The one table of flags behind both methods. */
export function controlPlaneFlags(cluster: Cluster, host: Host): Readonly<Record<Program, Flags>> {
  const withGates = (program: Program, flags: Flags): Flags => ({ ...flags, ...gateFlag(cluster, program, flags) });
  const scheduler = { ...client(cluster, "scheduler"), ...cluster.kubernetes.scheduler.extraArgs };
  return {
    "kube-apiserver": withGates("kube-apiserver", apiServer(cluster, host)),
    "kube-controller-manager": withGates("kube-controller-manager", controllerManager(cluster)),
    "kube-scheduler": withGates("kube-scheduler", scheduler),
  };
}

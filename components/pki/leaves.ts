import { withRole, type AuthorityName, type Cluster, type Host } from "../../core/config";
import { nthAddress } from "../../core/config/addresses";

export interface Leaf {
  readonly authority: AuthorityName;
  readonly commonName: string;
  readonly group?: string;
  /** The names and addresses that it serves. A leaf with none is only a client. */
  readonly names?: readonly string[];
  readonly uses: readonly ("client_auth" | "server_auth")[];
}

export const ADMIN_GROUP = "slipway:cluster-admins";
export const KUBELET_CLIENT = "kube-apiserver-kubelet-client";
export const FRONT_PROXY_CLIENT = "front-proxy-client";
export const FLANNEL_USER = "slipway:flannel";

const client = (authority: AuthorityName, commonName: string, group?: string): Leaf => ({
  authority,
  commonName,
  group,
  uses: ["client_auth"],
});

function apiServer({ kubernetes }: Cluster, host: Host): Leaf {
  const { endpoint, dns, serviceSubnet, apiServer } = kubernetes;
  const inside = ["kubernetes", "kubernetes.default", "kubernetes.default.svc", `kubernetes.default.svc.${dns.domain}`];
  const names = [
    ...[...inside, nthAddress(serviceSubnet, 1), "localhost", "127.0.0.1", host.name, host.address],
    ...[endpoint.virtualIp, endpoint.address, endpoint.hostname, ...apiServer.extraSans],
  ];
  return {
    authority: "ca",
    commonName: "kube-apiserver",
    names: names.filter((name) => name !== undefined),
    uses: ["server_auth"],
  };
}

function etcdMember({ name, address }: Host): Leaf {
  return {
    authority: "etcdCa",
    commonName: name,
    names: ["localhost", "127.0.0.1", name, address],
    uses: ["client_auth", "server_auth"],
  };
}

/** Every certificate that the CAs sign, by name. Kubelets get theirs from the cluster, so a worker adds none. */
export function leavesOf(cluster: Cluster): Map<string, Leaf> {
  const leaves = new Map([
    ["admin", client("ca", "admin", ADMIN_GROUP)],
    ["super-admin", client("ca", "super-admin", "system:masters")],
    ["controller-manager", client("ca", "system:kube-controller-manager")],
    ["scheduler", client("ca", "system:kube-scheduler")],
    ["kube-proxy", client("ca", "system:kube-proxy")],
    ["kubelet-client", client("ca", KUBELET_CLIENT)],
    ["front-proxy-client", client("frontProxyCa", FRONT_PROXY_CLIENT)],
  ]);
  if (cluster.kubernetes.cni === "flannel") leaves.set("flannel", client("ca", FLANNEL_USER));
  if (!cluster.etcd.external) leaves.set("etcd-client", client("etcdCa", "kube-apiserver-etcd-client"));
  for (const host of withRole(cluster, "control-plane")) leaves.set(`${host.name}-apiserver`, apiServer(cluster, host));
  for (const host of withRole(cluster, "etcd")) leaves.set(`${host.name}-etcd`, etcdMember(host));
  return leaves;
}

import { withRole, type Cluster } from "./cluster";

export const API_SERVER_PORT = 6443;
/** Each node's own proxy listens here, on loopback. */
export const NODE_PROXY_PORT = 6444;

/** The port that clients use. With a virtual IP it is the balancer's, which cannot share the API server's own. */
export function endpointPort({ kubernetes: { endpoint } }: Cluster): number {
  return endpoint.port ?? (endpoint.virtualIp === undefined ? API_SERVER_PORT : 8443);
}

/** Without a balancer in front, the endpoint's port is the API servers' own. */
export function apiServerPort(cluster: Cluster): number {
  const { virtualIp, address } = cluster.kubernetes.endpoint;
  return (virtualIp ?? address) === undefined ? endpointPort(cluster) : API_SERVER_PORT;
}

/** The public endpoint, but for its `hostname`, which may have no DNS record yet. */
export function directEndpoint(cluster: Cluster): string {
  const { virtualIp, address } = cluster.kubernetes.endpoint;
  return `https://${virtualIp ?? address ?? withRole(cluster, "control-plane")[0]?.address}:${endpointPort(cluster)}`;
}

/** Where people and tools outside the cluster reach its API. */
export function publicEndpoint(cluster: Cluster): string {
  const { hostname } = cluster.kubernetes.endpoint;
  return hostname === undefined ? directEndpoint(cluster) : `https://${hostname}:${endpointPort(cluster)}`;
}

/** Where a node's own programs reach the API. */
export function nodeEndpoint(cluster: Cluster): string {
  const { address } = cluster.kubernetes.endpoint;
  return address === undefined ? `https://127.0.0.1:${NODE_PROXY_PORT}` : `https://${address}:${endpointPort(cluster)}`;
}

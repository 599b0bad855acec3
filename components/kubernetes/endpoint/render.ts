import { withRole, type Cluster, type Host } from "../../../core/config";
import { NODE_PROXY_PORT, apiServerPort, endpointPort, nodeEndpoint } from "../../../core/config/endpoint";
import type { HostFile, StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";

const HAPROXY_CONFIG = "/etc/haproxy/slipway.cfg";
const KEEPALIVED_CONFIG = "/etc/keepalived/slipway.conf";

/** HAProxy takes a silent API server out after five seconds, and closes its connections so that clients try another. */
const HEALTH_CHECKS = `
  option httpchk GET /readyz
  # A server that takes no anonymous requests answers 401.
  http-check expect status 200,401
  timeout check 3s
  default-server check check-ssl verify none inter 1s fastinter 500ms fall 3 rise 1 on-marked-down shutdown-sessions`;

function haproxy(cluster: Cluster, holdsVirtualIp: boolean): HostFile[] {
  const servers = withRole(cluster, "control-plane");
  // Each retry of one server takes a second, and a kubelet repeats a failed GET ten times before it starts a static pod.
  const retries = servers.length > 1 ? 3 : 0;
  const content = `global
  user haproxy
  maxconn 4000
  log stdout format raw daemon notice

listen api
  bind 127.0.0.1:${NODE_PROXY_PORT}${holdsVirtualIp ? `,*:${endpointPort(cluster)}` : ""}
  mode tcp
  log global
  balance leastconn
  option tcpka
  option redispatch 1
  retries ${retries}
  timeout connect 1s
  timeout client 12h
  timeout server 12h
  timeout client-fin 30s${servers.length > 1 ? HEALTH_CHECKS : ""}
${servers.map(({ name, address }) => `  server ${name} ${address}:${apiServerPort(cluster)}\n`).join("")}`;
  const unit = serviceFile({
    name: "slipway-haproxy",
    description: "Proxy to the Kubernetes API servers",
    command: ["/usr/sbin/haproxy", "-Ws", "-f", HAPROXY_CONFIG],
    unit: holdsVirtualIp ? ["Wants=slipway-keepalived.service"] : [],
    service: ["Type=notify", "KillMode=mixed", "SuccessExitStatus=143"],
  });
  return [{ path: HAPROXY_CONFIG, content }, unit];
}

function keepalived(cluster: Cluster, host: Host, virtualIp: string): HostFile[] {
  const peers = withRole(cluster, "control-plane").filter((peer) => peer.name !== host.name);
  const unicast = `
  unicast_src_ip ${host.address}
  unicast_peer {
${peers.map((peer) => `    ${peer.address}\n`).join("")}  }`;
  // Hosts of one priority would take the address in the same instant, and the loser's ARP message may be the last.
  const priority = Math.max(1, 250 - 50 * peers.filter((peer) => peer.name < host.name).length);
  // Two clusters in one subnet must not share a router ID, and their addresses differ in the last part.
  const content = `vrrp_instance api {
  interface @interface@
  virtual_router_id ${Number(virtualIp.split(".")[3]) || 255}
  state BACKUP
  priority ${priority}
  nopreempt
  version 3
  advert_int 0.5
  garp_master_delay 1
  garp_master_refresh 30${peers.length > 0 ? unicast : ""}
  virtual_ipaddress {
    ${virtualIp}/32
  }
}
`;
  const unit = serviceFile({
    name: "slipway-keepalived",
    description: "Virtual IP of the Kubernetes API",
    command: [
      ...["/usr/sbin/keepalived", "--dont-fork", "--vrrp", "--use-file", KEEPALIVED_CONFIG],
      ...["--pid=/run/keepalived-slipway.pid", "--vrrp_pid=/run/keepalived-slipway-vrrp.pid"],
    ],
    // A host whose proxy is down must let go of the address.
    unit: ["BindsTo=slipway-haproxy.service", "After=slipway-haproxy.service"],
    // On a busy host keepalived must still send its VRRP advertisement within a second and a half, or another takes the address.
    service: ["KillMode=mixed", "Nice=-10"],
  });
  return [{ path: KEEPALIVED_CONFIG, content }, unit];
}

/** With the user's own balancer the step only tries that. */
export function endpointStep(cluster: Cluster, host: Host): StepSpec {
  const { address, virtualIp } = cluster.kubernetes.endpoint;
  if (address !== undefined) return { name: "endpoint", settings: { balancer: nodeEndpoint(cluster) } };
  const holdsVirtualIp = virtualIp !== undefined && host.roles.includes("control-plane");
  return {
    name: "endpoint",
    settings: { address: host.address },
    files: [...haproxy(cluster, holdsVirtualIp), ...(holdsVirtualIp ? keepalived(cluster, host, virtualIp) : [])],
  };
}

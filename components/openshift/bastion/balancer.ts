import type { Host, OpenShiftCluster } from "../../../core/config";
import { bootingAs, machinesOf } from "../../../core/config/openshift";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import type { StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";
import { untilDrained } from "./leavers";

const CONFIG = "/etc/haproxy/slipway.cfg";

const COMMON = `global
  user haproxy
  maxconn 8000
  log /dev/log daemon notice

defaults
  mode tcp
  log global
  option redispatch 1
  retries 3
  timeout connect 5s
  timeout check 10s
  timeout client 4h
  timeout server 4h
  timeout client-fin 30s
`;

/** The script drops the marked lines once bootstrap is complete. */
const marked = ({ roles }: Host, line: string): string =>
  roles.includes("bootstrap") ? `${line} # until bootstrapped` : line;

function listen(name: string, port: number, options: readonly string[], servers: readonly Host[]): string {
  const server = (host: Host): string =>
    marked(host, `server ${host.name} ${host.address}:${port}${host.roles.includes("bootstrap") ? " backup" : ""}`);
  return `\nlisten ${name}\n${[`bind *:${port}`, ...options, ...servers.map(server)].map((line) => `  ${line}\n`).join("")}`;
}

function config(cluster: OpenShiftCluster): string {
  const controlPlanes = bootingAs(cluster, "bootstrap", "master");
  // Routers use their node's own ports, so the checks find them wherever they move.
  const nodes = bootingAs(cluster, "master", "worker");
  const plain = "default-server check inter 1s";
  const api = [
    "balance roundrobin",
    "option httpchk GET /readyz",
    "default-server check check-ssl verify none inter 3s fall 3 rise 2",
  ];
  // This port hands out a new node's credentials to whoever asks.
  const onlyMachines = [
    ...machinesOf(cluster).map((host) => marked(host, `acl machine src ${host.address}`)),
    "tcp-request connection reject unless machine",
  ];
  // After a reload every node counts as up until its first check, though few have a router. So a refused connection
  // counts as a failed check, and is retried until no node is left. Only this kind of hash lets a retry go elsewhere.
  const routers = [
    "balance source",
    "hash-type consistent",
    "retries 1000",
    `${plain} observe layer4 error-limit 1 on-error fail-check`,
  ];
  return [
    COMMON,
    listen("api", 6443, api, controlPlanes),
    listen("machine-config", 22623, [...onlyMachines, plain], controlPlanes),
    listen("http", 80, routers, nodes),
    listen("https", 443, routers, nodes),
  ].join("");
}

/** With a balancer of the user's own the step has no files, and so takes away what it made before. */
export function balancerStep(plan: OpenShiftPlan): StepSpec {
  const { cluster, forgotten } = plan;
  const unit = serviceFile({
    name: "slipway-haproxy",
    description: "Balancer for OpenShift",
    command: ["/usr/sbin/haproxy", "-Ws", "-f", CONFIG],
    service: ["Type=notify", "KillMode=mixed", "SuccessExitStatus=143", "ExecReload=/bin/kill -USR2 $MAINPID"],
  });
  const thisRun = [...forgotten.filter((each) => each === "bootstrapped"), ...untilDrained(plan)];
  return {
    ...{ name: "balancer", thisRun, again: thisRun.length > 0 },
    settings: { reloaded: CONFIG },
    files: cluster.openshift.balancer ? [] : [{ path: CONFIG, content: config(cluster) }, unit],
  };
}

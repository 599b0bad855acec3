import type { Host } from "../../../core/config";
import { bootingAs, machinesOf } from "../../../core/config/openshift";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import type { StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";

const CONFIG = "/etc/haproxy/slipway.cfg";

const COMMON = `global
  user haproxy
  maxconn 8000
  log stdout format raw daemon notice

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

function listen(name: string, port: number, options: readonly string[], servers: readonly Host[]): string {
  // The script drops the marked lines once bootstrap is complete.
  const server = ({ name, address, roles }: Host): string =>
    `server ${name} ${address}:${port}${roles.includes("bootstrap") ? " backup # until bootstrapped" : ""}`;
  return `\nlisten ${name}\n${[`bind *:${port}`, ...options, ...servers.map(server)].map((line) => `  ${line}\n`).join("")}`;
}

export function balancerStep({ cluster, forgotten }: OpenShiftPlan): StepSpec {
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
    ...machinesOf(cluster).map(({ address }) => `acl machine src ${address}`),
    "tcp-request connection reject unless machine",
  ];
  const content = [
    COMMON,
    listen("api", 6443, api, controlPlanes),
    listen("machine-config", 22623, [...onlyMachines, plain], controlPlanes),
    listen("http", 80, ["balance source", plain], nodes),
    listen("https", 443, ["balance source", plain], nodes),
  ].join("");
  const unit = serviceFile({
    name: "slipway-haproxy",
    description: "Balancer for OpenShift",
    command: ["/usr/sbin/haproxy", "-Ws", "-f", CONFIG],
    service: ["Type=notify", "KillMode=mixed", "SuccessExitStatus=143", "ExecReload=/bin/kill -USR2 $MAINPID"],
  });
  const isForgotten = forgotten.includes("bootstrapped");
  return {
    name: "balancer",
    settings: { reloaded: CONFIG },
    files: [{ path: CONFIG, content }, unit],
    ...(isForgotten && { again: true, thisRun: "bootstrapped" }),
  };
}

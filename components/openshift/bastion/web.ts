import type { Host, OpenShiftCluster } from "../../../core/config";
import { bastionOf, bootingAs, ignitionOf, machinesOf } from "../../../core/config/openshift";
import { WEB_PORT } from "../../../core/config/ports";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import { sha256, type HostFile, type Payload, type StepSpec } from "../../../core/steps/spec";
import { serviceFile } from "../../../core/steps/systemd";
import { checksIgnition, firstScript, grubScript, hyphenated, ipxeScript, liveConfig } from "./boot";

const CONFIG = "/etc/slipway/httpd.conf";
const ROOT = "/var/www/slipway";
/** Apache's log of who has taken an Ignition file is also its list of whom never to install again. */
const INSTALLED = `${ROOT}/logs/installed`;
const MODULES = ["mpm_event", "unixd", "log_config", "authz_core", "authz_host", "alias"];

/** What the bastion needs of the install, all of which is in state. */
export interface Served {
  readonly master: string;
  readonly worker: string;
  readonly bootstrapSum: string;
  /** One that works on the bastion. */
  readonly kubeconfig: string;
  /** By host name. */
  readonly machines: Readonly<Record<string, string>>;
}

const macPath = (host: Host): string => `/mac/${hyphenated(host)}`;

function access(host: Host, machine: string): string {
  const isBlank = `Require expr "! (file('${INSTALLED}') -strmatch '*/${machine}*')"`;
  return `
Alias /ignition/${machine} ${ROOT}/private/${ignitionOf(host)}.ign
<Location /ignition/${machine}>
  <RequireAll>
    Require ip ${host.address}
    ${isBlank}
  </RequireAll>
</Location>
<Location ${macPath(host)}>
  ${isBlank}
</Location>
`;
}

/** The script fills in what differs between systems. */
function config({ cluster, machines }: OpenShiftPlan): string {
  const { address } = bastionOf(cluster);
  const load = (name: string): string =>
    `<IfModule !${name}_module>\n  LoadModule ${name}_module @modules@/mod_${name}.so\n</IfModule>\n`;
  return `${MODULES.map(load).join("")}ServerName ${address}
Listen ${WEB_PORT}
User @user@
Group @user@
DefaultRuntimeDir /run
PidFile /run/slipway-httpd.pid
ErrorLog syslog
DocumentRoot ${ROOT}/public
CustomLog ${INSTALLED} %U "expr=%{REQUEST_URI} =~ m#^/ignition/# && %{REQUEST_METHOD} == 'GET' && %{REQUEST_STATUS} == 200"
CustomLog ${ROOT}/logs/access "%t %a \\"%r\\" %>s"
<Directory />
  Require all denied
</Directory>
<Directory ${ROOT}/public>
  Require all granted
</Directory>
${machinesOf(cluster)
  .map((host) => access(host, machines.get(host.name) ?? ""))
  .join("")}`;
}

export function webStep(plan: OpenShiftPlan): StepSpec {
  const { cluster, machines, forgotten } = plan;
  const isIso = cluster.openshift.boot === "iso";
  const machineOf = ({ name }: Host): string => machines.get(name) ?? "";
  const script = (host: Host): HostFile =>
    isIso
      ? { path: `${ROOT}/public/iso/${host.name}.cfg`, content: grubScript(cluster, host, machineOf(host)) }
      : { path: `${ROOT}/public${macPath(host)}`, content: ipxeScript(cluster, host, machineOf(host)) };
  const unit = serviceFile({
    name: "slipway-httpd",
    description: "Ignition and CoreOS for OpenShift",
    command: ["@httpd@", "-DFOREGROUND", "-f", CONFIG],
    service: ["KillMode=mixed", "ExecReload=/bin/kill -USR1 $MAINPID"],
  });
  return {
    name: "web",
    again: forgotten.length > 0,
    thisRun: forgotten,
    settings: {
      machine: [...machines.values()],
      reloaded: CONFIG,
      // An ISO holds its release's kernel, so the step must run again for another.
      release: cluster.openshift.version,
      "until-bootstrapped": bootingAs(cluster, "bootstrap").map((host) => script(host).path),
    },
    files: [
      { path: CONFIG, content: config(plan) },
      unit,
      { path: `${ROOT}/public/boot.ipxe`, content: firstScript(cluster) },
      ...machinesOf(cluster).map(script),
    ],
  };
}

export function webSecrets(
  cluster: OpenShiftCluster,
  { master, worker, bootstrapSum, kubeconfig, machines }: Served,
): Payload {
  const sums = { bootstrap: bootstrapSum, master: sha256(master), worker: sha256(worker) };
  const live = (host: Host): HostFile => {
    const machine = machines[host.name] ?? "";
    return {
      path: `${ROOT}/public/live/${machine}`,
      mode: "644",
      content: liveConfig(cluster, machine, sums[ignitionOf(host)]),
    };
  };
  return {
    files: [
      { path: "/etc/slipway/kubeconfig", content: kubeconfig },
      ...Object.entries({ master, worker }).map(([role, content]) => ({
        path: `${ROOT}/private/${role}.ign`,
        mode: "644",
        content,
      })),
      ...machinesOf(cluster)
        .filter((host) => checksIgnition(cluster, host))
        .map(live),
    ],
  };
}

import { withRole, type Backup, type Host, type KeyPair } from "../../../core/config";
import { ETCD_METRICS_PORT } from "../../../core/config/addons/exposed-metrics";
import { filesReadBy } from "../../../core/config/program-files";
import { minorOf } from "../../../core/config/versions";
import type { Plan } from "../../../core/plan";
import { initialCluster } from "../../../core/plan/etcd";
import { artifactsOf, downloadSettings } from "../../../core/supply/artifacts";
import type { HostFile, StepSpec } from "../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../core/steps/systemd";

const CA = "/etc/etcd/pki/ca.crt";
const CERT = "/etc/etcd/pki/member.crt";
const KEY = "/etc/etcd/pki/member.key";
const AFTER_RESTORE = "/usr/local/lib/slipway/after-restore.sh";
export const LOCAL_MEMBER = "https://127.0.0.1:2379";

export const clientUrl = ({ address }: Host): string => `https://${address}:2379`;
export const dataOf = ({ dataDir = "/var/lib" }: Host): string => `${dataDir}/etcd`;

const afterRestore = (action: string, host: Host): string[] => ["/bin/bash", AFTER_RESTORE, action, dataOf(host)];

function unit({ cluster, versions }: Plan, host: Host): HostFile {
  const { user, extraArgs } = cluster.etcd;
  const peerUrl = `https://${host.address}:2380`;
  const tls = (prefix: string): [string, string][] => [
    [`${prefix}cert-file`, CERT],
    [`${prefix}key-file`, KEY],
    [`${prefix}trusted-ca-file`, CA],
    [`${prefix}client-cert-auth`, "true"],
  ];
  const flags = {
    name: host.name,
    "data-dir": dataOf(host),
    "listen-client-urls": `${clientUrl(host)},${LOCAL_MEMBER}`,
    "advertise-client-urls": clientUrl(host),
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    ...Object.fromEntries([...tls(""), ...tls("peer-")]),
    [`${minorOf(versions.etcd) === "3.5" ? "experimental-" : ""}watch-progress-notify-interval`]: "5s",
    ...(cluster.kubernetes.exposeMetrics && { "listen-metrics-urls": `http://${host.address}:${ETCD_METRICS_PORT}` }),
    ...extraArgs,
  };
  return serviceFile({
    name: "etcd",
    description: "etcd",
    mode: "600",
    command: ["/usr/local/bin/etcd", ...flagsOf(flags)],
    reads: filesReadBy(cluster, host, "etcd"),
    unit: [`RequiresMountsFor=${dataOf(host)}`],
    service: [
      "Type=notify",
      // A restore leaves the data to root.
      ...(user ? [`User=${user}`, "NoNewPrivileges=yes", `ExecStartPre=+/bin/chown -R ${user}: ${dataOf(host)}`] : []),
      "EnvironmentFile=-/etc/etcd/first-start.env",
      `ExecStartPre=-+${afterRestore("before-start", host).join(" ")}`,
      // With no data etcd would bootstrap an empty cluster, so it starts only when it has data or has been told to.
      `ExecStartPre=/usr/bin/test -d ${dataOf(host)}/member/wal -o -e /etc/etcd/first-start.env`,
      `ExecStartPost=-${user ? "+" : ""}/bin/sh -c 'mv /etc/etcd/first-start.env /etc/etcd/started.env 2>/dev/null'`,
      `ExecStartPost=-+${afterRestore("remember", host).join(" ")}`,
      "TimeoutStartSec=infinity",
      // On SIGTERM etcd waits seconds for open watches, and serves nobody meanwhile. Its write-ahead log makes SIGKILL safe.
      "TimeoutStopSec=1",
      "OOMScoreAdjust=-999",
    ],
  });
}

function schedule({ schedule, keep, directory, s3 }: Backup, host: Host): HostFile[] {
  const timer = `[Timer]\nOnCalendar=${schedule}\nAccuracySec=1s\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n`;
  return [
    { path: "/etc/systemd/system/slipway-snapshot.timer", content: timer },
    serviceFile({
      name: "slipway-snapshot",
      description: "Scheduled snapshot of etcd",
      command: ["/bin/bash", "/usr/local/lib/slipway/snapshot.sh", directory, String(keep), dataOf(host)],
      unit: ["After=etcd.service"],
      service: [
        "Type=oneshot",
        ...(s3 ? [`ExecStartPost=/bin/bash /usr/local/lib/slipway/upload.sh ${directory}`] : []),
      ],
    }),
  ];
}

/** A member that was only cut off during a restore is never restarted, so a timer also checks for a restore while it runs. */
function restoreWatch(host: Host): HostFile[] {
  const timer =
    "[Timer]\nOnActiveSec=15s\nOnUnitInactiveSec=15s\nAccuracySec=1s\n\n[Install]\nWantedBy=timers.target\n";
  return [
    { path: "/etc/systemd/system/slipway-after-restore.timer", content: timer },
    serviceFile({
      name: "slipway-after-restore",
      description: "Stop an etcd member that has missed a restore",
      command: afterRestore("while-running", host),
      service: ["Type=oneshot", "LogLevelMax=notice"],
    }),
  ];
}

function actionOf({ isBootstrapped, etcd }: Plan, { name }: Host): Pick<StepSpec, "thisRun" | "again"> {
  if (!isBootstrapped) return { thisRun: "bootstrap" };
  if (etcd.seed === name) return { thisRun: "seed", again: true };
  return etcd.join.includes(name) ? { thisRun: "join", again: true } : {};
}

export function memberStep(plan: Plan, host: Host): StepSpec {
  const { cluster, versions } = plan;
  const { backup, user } = cluster.etcd;
  const members = withRole(cluster, "etcd");
  return {
    name: "etcd",
    ...actionOf(plan, host),
    settings: {
      version: versions.etcd,
      data: dataOf(host),
      address: host.address,
      peer: members.filter((member) => member.name !== host.name).map((member) => member.address),
      "initial-cluster": initialCluster(members),
      schedule: backup?.schedule,
      snapshots: backup?.directory,
      user,
      flag: flagsOf(cluster.etcd.extraArgs),
      reloaded: [CERT, KEY, AFTER_RESTORE],
      ...downloadSettings(cluster, [artifactsOf(versions).etcd]),
    },
    files: [
      unit(plan, host),
      ...(backup ? schedule(backup, host) : []),
      ...(members.length > 1 ? restoreWatch(host) : []),
    ],
  };
}

export function memberSecrets(ca: string, { cert, key }: KeyPair): HostFile[] {
  return [
    { path: CA, mode: "644", content: ca },
    { path: CERT, mode: "644", content: cert },
    { path: KEY, content: key },
  ];
}

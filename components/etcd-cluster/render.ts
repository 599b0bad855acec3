import { withRole, type Host, type KeyPair } from "../../core/config";
import type { Plan } from "../../core/plan";
import { initialCluster } from "../../core/plan/etcd";
import { artifactsOf, downloadSettings } from "../steps/artifacts";
import type { HostFile, StepSpec } from "../steps/spec";
import { flagsOf, serviceFile } from "../steps/systemd";

const CA = "/etc/etcd/pki/ca.crt";
const CERT = "/etc/etcd/pki/member.crt";
const KEY = "/etc/etcd/pki/member.key";
export const LOCAL_MEMBER = "https://127.0.0.1:2379";

export const clientUrl = ({ address }: Host): string => `https://${address}:2379`;
const dataOf = ({ dataDir = "/var/lib" }: Host): string => `${dataDir}/etcd`;

function unit(host: Host): HostFile {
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
    "watch-progress-notify-interval": "5s",
  };
  return serviceFile({
    name: "etcd",
    description: "etcd",
    command: ["/usr/local/bin/etcd", ...flagsOf(flags)],
    unit: [`RequiresMountsFor=${dataOf(host)}`],
    service: [
      "Type=notify",
      "EnvironmentFile=-/etc/etcd/first-start.env",
      "TimeoutStartSec=infinity",
      "OOMScoreAdjust=-999",
    ],
  });
}

export function memberStep({ cluster, versions, founded }: Plan, host: Host): StepSpec {
  const members = withRole(cluster, "etcd");
  return {
    name: "etcd",
    note: founded ? undefined : "found",
    settings: {
      data: dataOf(host),
      url: clientUrl(host),
      peer: members.filter((member) => member.name !== host.name).map(clientUrl),
      founders: initialCluster(members),
      ...downloadSettings(cluster, [artifactsOf(versions).etcd]),
    },
    files: [unit(host)],
  };
}

export function memberSecrets(ca: string, { cert, key }: KeyPair): HostFile[] {
  return [
    { path: CA, mode: "644", content: ca },
    { path: CERT, mode: "644", content: cert },
    { path: KEY, content: key },
  ];
}

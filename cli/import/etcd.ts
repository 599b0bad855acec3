/** An etcd that runs in kubeadm's static pods, or in kubespray's units. */
import { posix } from "node:path";
import type { Settings, Text } from "../../core/config";
import { joined } from "../../core/config/extra-args";
import { tagOf, without, type Findings, type HostReader } from "./reader";

export interface Member {
  readonly flags: Text;
  readonly version?: string;
  readonly data: string;
}

const REPLACED =
  /^(name|data-dir|initial-.*|(listen|advertise)-(client|peer)-urls|(peer-)?(cert-file|key-file|trusted-ca-file|client-cert-auth)|(experimental-)?(watch-progress-notify-interval|initial-corrupt-check)|proxy|enable-v2)$/;
const USUAL: Text = {
  "listen-metrics-urls": "http://127.0.0.1:2381",
  "snapshot-count": "10000",
  "feature-gates": "InitialCorruptCheck=true",
};

export function memberOn(reader: HostReader): Member | undefined {
  const pod = reader.staticPod("etcd");
  if (pod) {
    const data = pod.mounts.find(({ mountPath }) => mountPath === pod.values["data-dir"])?.hostPath ?? "";
    return { flags: pod.values, version: tagOf(pod.image), data };
  }
  if (reader.text("etcd") === "") return undefined;
  const variables = [...reader.text("etcd-environment").matchAll(/(?<=^|\0)ETCD_(\w+)=([^\0]*)/g)];
  const flags = {
    ...Object.fromEntries(
      variables.map(([, name = "", value = ""]) => [name.toLowerCase().replaceAll("_", "-"), value]),
    ),
    ...joined(reader.flagsOf("etcd")),
  };
  return {
    flags,
    version: /^etcd Version: (\S+)/.exec(reader.text("etcd-version"))?.[1],
    data: flags["data-dir"] ?? "",
  };
}

/** The key of etcd's CA lies beside its certificate, under kubeadm's name or kubespray's. */
async function authorityOf(reader: HostReader, { flags }: Member): Promise<Settings | undefined> {
  const cert = flags["peer-trusted-ca-file"] ?? "";
  const keys = [cert.replace(/\.crt$/, ".key"), cert.replace(/\.pem$/, "-key.pem")].filter((path) => path !== cert);
  await reader.read(cert || undefined, ...keys);
  const key = keys.map((path) => reader.text(path)).find(Boolean);
  return key === undefined ? undefined : { cert: reader.text(cert), key };
}

export async function etcdOf(
  hosts: readonly { readonly name: string; readonly address: string; readonly reader: HostReader }[],
  findings: Findings,
): Promise<Settings> {
  const members = hosts.flatMap((host) => {
    const member = memberOn(host.reader);
    return member ? { ...host, ...member } : [];
  });
  const [first] = members;
  if (first === undefined)
    return (
      findings.refuse(
        "etcd",
        "it runs on none of the hosts that Slipway has read",
        "Slipway takes over only an etcd of kubeadm's or kubespray's",
      ) ?? {}
    );
  let etcdCa: Settings | undefined;
  for (const { name, address, reader, ...member } of members) {
    const { flags, version, data } = member;
    etcdCa ??= await authorityOf(reader, member);
    if (reader.staticPod("etcd") === undefined && !reader.text("signs").includes("/etc/etcd.env"))
      findings.refuse(name, "its etcd was set up by neither kubeadm nor kubespray", "Slipway cannot take it over");
    if (version === undefined)
      findings.refuse(name, "its etcd runs in a container of its own", "Move to etcd_deployment_type: host first");
    else if (version !== first.version)
      findings.refuse(
        name,
        `it runs etcd ${version}, and ${first.name} runs ${first.version}`,
        "Finish that upgrade first",
      );
    if (flags["initial-advertise-peer-urls"] !== `https://${address}:2380`)
      findings.refuse(
        name,
        `its etcd is at ${flags["initial-advertise-peer-urls"]}, and its node at ${address}`,
        "Slipway needs one address for both, with port 2380",
      );
    if (posix.basename(data) !== "etcd")
      findings.refuse(name, `its etcd keeps its data in ${data}`, "Move that to a folder named etcd first");
  }
  if (etcdCa === undefined)
    findings.refuse("etcd", "no member has the key of its CA", "Put it beside the CA's certificate");
  const extraArgs = without(
    first.flags,
    (name, value) => REPLACED.test(name) || USUAL[name] === value || value.includes(first.address),
  );
  if (first.flags["listen-metrics-urls"]?.includes(first.address))
    findings.notes.add("Set slipway:kubernetes.exposeMetrics to keep etcd's metrics at each member's address.");
  return { "slipway:etcd": { version: first.version, extraArgs }, "slipway:pki": { etcdCa } };
}

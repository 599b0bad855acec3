import { X509Certificate, createPublicKey } from "node:crypto";
import { IPv4 } from "ipaddr.js";
import type { Text } from "../config";
import type {
  BastionFacts,
  ClusterNode,
  Facts,
  FileFacts,
  KubeadmFacts,
  UnitFacts,
  OwnerFile,
  Member,
  ImmutableSettings,
  Socket,
  StepFacts,
} from "../plan";

/** The words of each line that `inspect.sh` printed, by the kind of fact. */
class Report {
  private readonly lines = new Map<string, string[][]>();

  constructor(output: string) {
    for (const [, kind = "", rest = ""] of output.matchAll(/@slipway (\S+) ?(.*)$/gm)) {
      if (!this.lines.has(kind)) this.lines.set(kind, []);
      this.lines.get(kind)?.push(rest.trim().split(" "));
    }
  }

  rows(kind: string): string[][] {
    return this.lines.get(kind) ?? [];
  }

  all(kind: string): string[] {
    return this.rows(kind).map((words) => words.join(" "));
  }

  one(kind: string): string | undefined {
    return this.all(kind)[0];
  }

  has(kind: string): boolean {
    return this.lines.has(kind);
  }
}

/** /proc writes addresses as little-endian hex, on both architectures. */
function procAddress(hex: string): IPv4 {
  return new IPv4([...Buffer.from(hex, "hex").reverse()]);
}

function sockets(report: Report): Socket[] {
  const holders = new Map(
    report.rows("holder").map(([protocol, port, ...name]) => [`${protocol} ${port}`, name.join(" ")]),
  );
  return report.rows("socket").map(([protocol, local = ""]) => {
    const port = parseInt(local.slice(-4), 16);
    return { protocol: protocol as Socket["protocol"], port, program: holders.get(`${protocol} ${port}`) };
  });
}

function ownerFile(report: Report): OwnerFile | undefined {
  if (!report.has("ownerFile")) return undefined;
  const fields = new Map(report.all("ownerFile").map((line) => line.split("=", 2) as [string, string]));
  return {
    format: Number(fields.get("format")),
    clusterId: fields.get("cluster") ?? "",
    node: fields.get("node") ?? "",
  };
}

function steps(report: Report): Record<string, StepFacts> {
  const names = new Set(report.rows("step").map(([name = ""]) => name));
  const entries = [...names].map((name): [string, StepFacts] => {
    const field = (wanted: string): string =>
      report.rows("step").find(([step, key]) => step === name && key === wanted)?.[2] ?? "";
    const drift = report.rows("drift").flatMap(([step, ...words]) => (step === name ? [words.join(" ")] : []));
    return [
      name,
      {
        revision: field("revision"),
        digest: field("digest"),
        secretRevision: field("secret-revision"),
        secretDigest: field("secret-digest"),
        drift,
      },
    ];
  });
  return Object.fromEntries(entries);
}

function files(report: Report): Record<string, FileFacts> {
  const texts = new Map<string, string>();
  for (const [path = "", ...words] of report.rows("text"))
    texts.set(path, `${texts.get(path) ?? ""}${words.join(" ")}\n`);
  return Object.fromEntries(
    report
      .rows("file")
      .map(([path = "", modified, sum = "", recordedSum]) => [
        path,
        { sum, recordedSum, modified: Number(modified), text: texts.get(path) },
      ]),
  );
}

function units(report: Report): Record<string, UnitFacts> {
  const startOf = (unit: string): number | undefined => {
    const [, , day, time] = report.rows("started").find(([name]) => name === unit) ?? [];
    // Ubuntu 22.04's systemctl gives whole seconds, and the steps then take the end of that second.
    const [seconds, fraction = "999999"] = time?.split(".") ?? [];
    return time === undefined ? undefined : Date.parse(`${day}T${seconds}Z`) / 1000 + Number(`0.${fraction}`);
  };
  return Object.fromEntries(
    report.rows("unit").map(([step = "", unit = ""]) => [unit, { step, started: startOf(unit) }]),
  );
}

const isLoopback = ([server = ""]: readonly string[]): boolean => /^(127\.|::1$)/.test(server);

function members(report: Report): Member[] | undefined {
  const listed = report.rows("member").map(([address = "", status, learner, name]) => ({
    address,
    name,
    learner: learner === "true",
    healthy: status === "0",
  }));
  return listed.length > 0 ? listed.sort((one, other) => (one.address < other.address ? -1 : 1)) : undefined;
}

function nodes(report: Report): ClusterNode[] | undefined {
  if (!report.has("api")) return undefined;
  return report.rows("node").map(([name = "", version = "", ...words]) => ({
    name,
    version,
    ready: words.includes("ready"),
    ours: words.includes("slipway/taints"),
    cordoned: words.includes("slipway/cordoned")
      ? "by-slipway"
      : words.includes("unschedulable")
        ? "by-others"
        : undefined,
  }));
}

function certificates(report: Report): Record<string, number> {
  const endOf = (text = ""): number => {
    try {
      return Date.parse(new X509Certificate(Buffer.from(text, "base64")).validTo);
    } catch {
      // A damaged certificate is as good as an expired one, and is repaired the same way.
      return 0;
    }
  };
  return Object.fromEntries(report.rows("certificate").map(([path = "", text]) => [path, endOf(text)]));
}

function serviceAccountKey(report: Report): string | undefined {
  const text = report.one("service-account-key");
  try {
    createPublicKey({ key: Buffer.from(text ?? "", "base64"), format: "der", type: "spki" });
    return text;
  } catch {
    // A damaged file says nothing about the cluster's key, and the run repairs it.
    return undefined;
  }
}

function kubeadm(report: Report): KubeadmFacts | undefined {
  const versionOf = (program: string): string | undefined =>
    /\d+\.\d+\.\d+/.exec(report.one(`kubeadm-${program}`) ?? "")?.[0];
  if (!report.has("kubeadm")) return undefined;
  return {
    ...{ authority: report.one("kubeadm") ?? "", serviceAccountKey: report.one("kubeadm-control-plane") },
    ...{ isControlPlane: report.has("kubeadm-control-plane"), kubelet: versionOf("kubelet"), etcd: versionOf("etcd") },
    nodes: report.all("kubeadm-node"),
  };
}

function bastion(report: Report): BastionFacts {
  const [madeAt, ...settings] = report.rows("ignition")[0] ?? [];
  return {
    ignition:
      madeAt === undefined
        ? undefined
        : { madeAt: Number(madeAt) * 1000, settings: JSON.parse(settings.join(" ")) as Text },
    installed: report.all("machine"),
    isBootstrapped: report.has("bootstrapped"),
    hasLiveMaster: report.has("live-master"),
  };
}

/**
 * Gives nothing unless the script ran to its end.
 * @param began When the script was sent, in seconds. The host read its clock between that and `ended`.
 */
export function readFacts(output: string, began: number, ended: number): Facts | undefined {
  const report = new Report(output);
  if (!report.has("end")) return undefined;
  const [id = "unknown", version = "", ...like] = report.rows("os")[0] ?? [];
  const time = Number(report.one("time"));
  const immutable = report.one("immutable");
  const ends = certificates(report);
  const kubeletEnds = Object.entries(ends).flatMap(([path, end]) => (path.startsWith("/var/lib/kubelet/") ? end : []));
  const resolvers = report.rows("resolver");
  const [generation, stage] = report.rows("rotation")[0] ?? [];
  return {
    os: { id, version, like },
    architecture: report.one("architecture") ?? "unknown",
    systemd: report.has("systemd"),
    cgroupVersion: Number(report.one("cgroup")),
    missingFeatures: report.all("missing"),
    cpus: Number(report.one("cpus")),
    memoryMiB: Number(report.one("memory")),
    freeDiskMiB: Number(report.one("disk")),
    clockSkewSeconds: time - Math.min(Math.max(time, began), ended),
    machineId: report.one("machine-id") ?? "",
    sockets: sockets(report),
    addresses: report.all("address"),
    routes: report.rows("route").map(([device = "", network = "", mask = "", gateway]) => ({
      subnet: `${procAddress(network).toString()}/${procAddress(mask).prefixLengthFromSubnetMask()}`,
      device,
      isOnLink: gateway === "00000000",
    })),
    hasUpstreamResolver: resolvers.some((resolver) => !isLoopback(resolver)),
    resolvConf: resolvers.find(([, file]) => !resolvers.some((each) => each[1] === file && isLoopback(each)))?.[1],
    inContainer: report.has("container"),
    noexec: report.all("noexec"),
    missingFiles: report.all("no-file"),
    leftovers: [...new Set(report.all("leftover"))],
    foreignContainerd: report.one("containerd") as Facts["foreignContainerd"],
    kubeadm: kubeadm(report),
    isTakingOver: report.has("taking-over"),
    ownerFile: ownerFile(report),
    machineProvider: report.one("maker"),
    immutable: immutable === undefined ? undefined : (JSON.parse(immutable) as ImmutableSettings),
    steps: steps(report),
    files: files(report),
    settings: Object.fromEntries(report.rows("setting").map(([name = "", ...words]) => [name, words.join(" ")])),
    units: units(report),
    downloads: Object.fromEntries(report.rows("download")),
    etcdHasData: report.has("etcd-data"),
    etcdInitialCluster: report.one("etcd-initial-cluster"),
    etcdMembers: members(report),
    etcdAlarm: report.one("etcd-alarm"),
    etcdSeed: report.has("etcd-seed"),
    begunSteps: report.all("begun"),
    installed: Object.fromEntries(report.rows("installed")),
    nodes: nodes(report),
    workloads: report
      .rows("addon")
      .flatMap(([addon = "", kind = "", namespace = "", name = "", ready, wanted]) =>
        ["Deployment", "DaemonSet"].includes(kind)
          ? { addon, namespace, name, ready: Number(ready), wanted: Number(wanted) }
          : [],
      ),
    addonsPresent: report.rows("addon").map(([addon = ""]) => addon),
    silentPrograms: report.all("silent"),
    hasNodeProxy: report.has("node-proxy"),
    reachesApi: report.has("reaches-api"),
    certificates: ends,
    kubeletExpired: kubeletEnds.some((end) => end < time * 1000),
    serviceAccountKey: serviceAccountKey(report),
    rotation: generation === undefined ? undefined : { generation: Number(generation), switched: stage === "switched" },
    lastBackup: Number(report.one("backup")) * 1000 || undefined,
    joined: kubeletEnds.length === 2,
    healthy: !report.has("unhealthy"),
    bastion: bastion(report),
  };
}

/** Reads a running cluster that kubeadm built, and gives the config that describes it as it is. */
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { parse } from "yaml";
import { Refusal, refuse, type Login, type Settings, type Taint, type Text } from "../../core/config";
import { nthAddress } from "../../core/config/addresses";
import { overlay } from "../../core/config/overlay";
import { HOSTS_AT_ONCE, type Sessions } from "../../core/inspect/ssh";
import { hoisted } from "../init/hosts";
import { pruned } from "../init/leftovers";
import { controlPlaneOf, type ControlPlane } from "./control-plane";
import { etcdOf, memberOn } from "./etcd";
import { containerdOf, kubeletOf } from "./node";
import { HostReader, tagOf, without, type Findings } from "./reader";
import { dnsOf, kubeProxyOf, named, type SystemObject } from "./services";

interface Node {
  readonly metadata: { readonly name: string; readonly labels: Text };
  readonly spec: { readonly taints?: readonly Taint[] };
  readonly status: {
    readonly addresses: readonly { readonly type: string; readonly address: string }[];
    readonly conditions: readonly { readonly type: string; readonly status: string }[];
    readonly nodeInfo: { readonly kubeletVersion: string; readonly containerRuntimeVersion: string };
  };
}

interface Found extends ControlPlane {
  /** Not set for a host that runs only etcd. */
  readonly node?: Node;
}

const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
const itemsIn = <T>(json: string): T[] => (JSON.parse(json || "{}") as { items?: T[] }).items ?? [];
const addressOf = ({ status }: Node): string =>
  status.addresses.find(({ type }) => type === "InternalIP")?.address ?? "";

function checkNode({ metadata: { name }, status }: Node, version: string | undefined, findings: Findings): void {
  const { kubeletVersion, containerRuntimeVersion: runtime } = status.nodeInfo;
  if (!runtime.startsWith("containerd://"))
    findings.refuse(name, `its runtime is ${runtime}`, "Move it to containerd first, which restarts its pods");
  if (/\d+\.\d+\.\d+/.exec(kubeletVersion)?.[0] !== version)
    findings.refuse(name, `its kubelet is ${kubeletVersion}, and the API is ${version}`, "Finish the upgrade first");
  if (!status.conditions.some(({ type, status: holds }) => type === "Ready" && holds === "True"))
    findings.refuse(name, "its Node is not Ready", "Repair it, or take it out of the cluster");
}

/** The nodes, and the hosts of etcd that the API server names. Those that do not answer are among the findings. */
async function readHosts(
  first: HostReader,
  nodes: readonly Node[],
  open: (address: string) => HostReader,
  findings: Findings,
): Promise<Found[]> {
  const { "etcd-servers": servers = "", "advertise-address": own } = first.staticPod("kube-apiserver")?.values ?? {};
  const members = servers
    .split(",")
    .map((url) => new URL(url).hostname)
    .filter((host) => !["127.0.0.1", "localhost"].includes(host));
  const addresses = [...new Set([own ?? "", ...nodes.map(addressOf), ...members])];
  const limit = pLimit(HOSTS_AT_ONCE);
  const read = async (address: string): Promise<Found[]> => {
    try {
      const [reader, node] = [
        address === own ? first : await open(address).read("host"),
        nodes.find((each) => addressOf(each) === address),
      ];
      return [{ name: node?.metadata.name ?? reader.text("hostname").trim().toLowerCase(), address, reader, node }];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      findings.obstacles.push(...error.problems);
      return [];
    }
  };
  return (await Promise.all(addresses.map((address) => limit(read, address)))).flat();
}

/** Kubernetes and kubeadm set the others themselves. */
function labelsAndTaints({ metadata, spec: { taints = [] } }: Node): {
  labels: Text;
  taints: string[];
  isWorker: boolean;
} {
  const isSystems = (key: string): boolean =>
    /^((beta\.|node\.|node\.cloudprovider\.)?kubernetes\.io\/|node-role\.kubernetes\.io\/(control-plane|worker)$)/.test(
      key,
    );
  return {
    labels: without(metadata.labels, isSystems),
    taints: taints
      .filter(({ key }) => !isSystems(key))
      .map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`),
    isWorker: !taints.some(({ key }) => key === CONTROL_PLANE),
  };
}

function dataDirOf({ name, reader }: Found, root: string | undefined, findings: Findings): string | undefined {
  const [ofEtcd, ofContainerd] = [memberOn(reader)?.data, root].map((path) => path && posix.dirname(path));
  if (root !== undefined && (posix.basename(root) !== "containerd" || (ofEtcd ?? ofContainerd) !== ofContainerd))
    findings.refuse(
      name,
      `containerd keeps its data in ${root}`,
      `Slipway keeps the folders etcd and containerd side by side, so mount it at ${ofEtcd ?? ofContainerd}/containerd first`,
    );
  const folder = ofEtcd ?? ofContainerd;
  return folder === "/var/lib" ? undefined : folder;
}

/** The control plane's new pods come from where its old ones did. */
function mirrorOf(image: string): Settings {
  const [host, ...path] = image.split("/").slice(0, -1);
  return host === "registry.k8s.io"
    ? {}
    : { "registry.k8s.io": { mirrors: [`https://${host}${path.length > 0 ? `/v2/${path.join("/")}` : ""}`] } };
}

export async function readCluster(login: Login, sessions: Sessions, findings: Findings): Promise<Settings> {
  const first = await new HostReader(login, sessions).read("host", "cluster");
  const [nodes, objects] = [itemsIn<Node>(first.text("nodes")), itemsIn<SystemObject>(first.text("objects"))];
  const api = first.staticPod("kube-apiserver");
  if (first.text("signs").includes("/slipway/"))
    refuse(login.address, "Slipway runs it already", "If its state is lost, use slipway adopt");
  if (api === undefined) refuse(login.address, "it is no control plane that kubeadm set up", "Give the address of one");
  if (nodes.length === 0)
    refuse(
      login.address,
      "kubectl gets no nodes there with /etc/kubernetes/admin.conf",
      "Repair that first, as with kubeadm certs renew admin.conf",
    );
  for (const node of nodes) checkNode(node, tagOf(api.image), findings);

  const hosts = await readHosts(first, nodes, (address) => new HostReader({ ...login, address }, sessions), findings);
  const controlPlanes = hosts.filter(({ reader }) => reader.staticPod("kube-apiserver")) as [Found, ...Found[]];
  const configuration = (parse(named(objects, "ConfigMap", "kubeadm-config")?.data?.ClusterConfiguration ?? "") ??
    {}) as object;
  const controlPlane = await controlPlaneOf(controlPlanes, configuration, findings);
  if (controlPlane === undefined) return {};
  const dns = nthAddress(api.values["service-cluster-ip-range"] ?? "", 10);

  const withNodes = hosts.filter(({ node }) =>
    node?.status.nodeInfo.containerRuntimeVersion.startsWith("containerd://"),
  );
  const runtimes = withNodes.map(({ name, reader }) => containerdOf(name, reader, findings));
  const limit = pLimit(HOSTS_AT_ONCE);
  const kubelets = hoisted(
    await Promise.all(withNodes.map(({ name, reader }) => limit(kubeletOf, name, reader, dns, findings))),
  );
  const entries = hosts.map((host) => {
    const [{ name, address, reader, node }, index] = [host, withNodes.indexOf(host)];
    const { labels, taints, isWorker } = node ? labelsAndTaints(node) : { isWorker: false, labels: {}, taints: [] };
    const isControlPlane = controlPlanes.includes(host);
    if (isControlPlane && node === undefined)
      findings.refuse(
        name,
        `its API server is at ${address}, and no Node is`,
        "Give its kubelet that address as --node-ip first",
      );
    if (reader.text("drop-ins"))
      findings.refuse(
        name,
        `${reader.text("drop-ins").trim()} would win over Slipway's unit`,
        "Remove its ExecStart first",
      );
    if (index > 0 && !isDeepStrictEqual(runtimes[index]?.keys, runtimes[0]?.keys))
      findings.refuse(
        name,
        `its containerd is set up otherwise than ${withNodes[0]?.name}'s`,
        "A stack has one configuration for all, so make them alike first",
      );
    const roles = [
      ...(isControlPlane ? ["control-plane"] : []),
      ...(memberOn(reader) ? ["etcd"] : []),
      ...(node && (isWorker || !isControlPlane) ? ["worker"] : []),
    ];
    const own = {
      ssh: { address: reader === first && login.address !== address ? login.address : undefined },
      kubelet: kubelets.own[index],
    };
    return [
      name,
      {
        address,
        roles,
        labels,
        taints,
        dataDir: dataDirOf(host, runtimes[index]?.root, findings),
        ...own,
        files: isControlPlane ? controlPlane.files : [],
      },
    ] as const;
  });

  const layers: Settings[] = [
    { "slipway:hosts": Object.fromEntries(entries.toSorted(([one], [other]) => one.localeCompare(other))) },
    controlPlane.config,
    {
      "slipway:kubernetes": {
        kubelet: kubelets.shared,
        kubeProxy: kubeProxyOf(objects),
        dns: dnsOf(objects, findings),
      },
    },
    // The cluster has whichever of these it wants already.
    { "slipway:addons": { metrics: false, storage: false } },
    await etcdOf(hosts, findings),
    { "slipway:containerd": overlay({ registries: mirrorOf(api.image) }, runtimes[0]?.keys ?? {}) },
    { "slipway:upgrade": { maxUnavailable: 1 }, "slipway:takeOver": true, "slipway:protect": true },
  ];
  return layers.map((layer) => (pruned(layer) ?? {}) as Settings).reduce(overlay);
}

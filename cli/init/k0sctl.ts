import type { Flags, Settings } from "../../core/config";
import { isMapping, overlay } from "../../core/config/overlay";
import { flagsIn, fromApiServerFlags, pairsIn } from "./flags";
import { addressesOf, hoisted, namedHosts, type FoundHost } from "./hosts";
import { Source, pruned, type Converted } from "./leftovers";
import { cniOf } from "./network";

/** What `k0s config create` writes. */
const DEFAULTS = {
  api: { port: 6443, k0sApiPort: 9443 },
  storage: { type: "etcd" },
  network: {
    ...{
      provider: "kuberouter",
      podCIDR: "10.244.0.0/16",
      serviceCIDR: "10.96.0.0/12",
      clusterDomain: "cluster.local",
    },
    ...{
      dualStack: { enabled: false },
      kubeProxy: { mode: "iptables", metricsBindAddress: "0.0.0.0:10249" },
      calico: { mode: "vxlan" },
    },
  },
  konnectivity: { adminPort: 8133, agentPort: 8132 },
};

const loginOf = (host: Source, at: string): Settings => ({
  ...{ address: host.text(`${at}.address`), user: host.text(`${at}.user`) },
  ...{ port: host.take(`${at}.port`), privateKeyFile: host.text(`${at}.keyPath`) },
});

function hostOf(given: Settings): FoundHost & { readonly ssh: Settings; readonly left: string[] } {
  const host = new Source(given, { uploadBinary: false, reset: false });
  const { address: login = "", ...ssh } = loginOf(host, host.peek("openSSH") ? "openSSH" : "ssh");
  const { address, way } = addressesOf(host.text("privateAddress"), String(login));
  const {
    labels,
    taints,
    "kubelet-extra-args": kubelet,
    "no-taints": noTaints,
    "enable-worker": enableWorker,
    single,
    ...others
  } = flagsIn(host.list("installFlags"));
  const role = host.text("role")?.toLowerCase() ?? "";
  const isController = role.startsWith("controller") || role === "single";
  const isWorker = role.endsWith("worker") || role === "single" || [enableWorker, single].includes("true");
  // k0s keeps workloads off a controller that is a worker too, unless it is told not to.
  const isTainted =
    !host.isOn("noTaints") && isController && isWorker && role !== "single" && ![noTaints, single].includes("true");
  const flags = Object.keys(others).map((name) => `--${name}`);
  if (flags.length > 0) host.leave("installFlags", `Slipway has no key for ${flags.join(", ")}`);
  const entry = {
    address,
    roles: [...(isController ? ["control-plane"] : []), ...(isWorker ? ["worker"] : [])],
    labels: pairsIn(labels),
    taints: [
      ...(isTainted ? ["node-role.kubernetes.io/control-plane:NoSchedule"] : []),
      ...[taints ?? []].flat().flatMap((each) => each.split(",")),
    ],
    ssh: { address: way },
    kubelet: { extraArgs: flagsIn([kubelet ?? []].flat()) },
  };
  const name = host.text("hostname") ?? String(login);
  return {
    name,
    entry,
    ssh: { ...ssh, jump: loginOf(host, "ssh.bastion") },
    left: host.left().map((line) => `On ${name}, ${line}`),
  };
}

function clusterOf(spec: Source): Omit<Converted, "tool"> {
  const flagsAt = (path: string): Flags =>
    Object.fromEntries(Object.entries(spec.mapping(path)).map(([name, value]) => [name, String(value)]));
  const provider = spec.text("network.provider")?.toLowerCase();
  const { cni, left } = cniOf(provider === "kuberouter" ? "flannel" : provider);
  if (provider === "kuberouter")
    left.push(
      "k0s runs kube-router, and the stack has Flannel in its place. Choose now, since cni cannot change later.",
    );
  spec.take(
    "telemetry",
    "konnectivity",
    "installConfig",
    "network.kuberouter",
    "network.nodeLocalLoadBalancing",
    "storage.etcd.peerAddress",
    "api.address",
  );
  const gates = spec.list("featureGates").filter(isMapping);
  if (gates.some(({ components }) => components))
    spec.leave("featureGates", "Each gate is carried over for all programs, and not only for its components");
  const [mode, isOff] = [spec.changed("network.kubeProxy.mode"), spec.isOn("network.kubeProxy.disabled")];
  const [address, port] = [spec.text("api.externalAddress"), spec.changed("api.port")];
  if (address !== undefined && port !== undefined)
    spec.leave(
      "api.port",
      "Clients go on using it, but Slipway's API servers listen on 6443, so point your balancer there",
    );
  const own = {
    ...{ podSubnet: spec.text("network.podCIDR"), serviceSubnet: spec.text("network.serviceCIDR"), cni },
    calico: cni === "calico" ? { mtu: spec.take("network.calico.mtu") || undefined } : undefined,
    endpoint: { address, port },
    featureGates: Object.fromEntries(gates.map(({ name, enabled = false }) => [name, enabled])),
    apiServer: { extraSans: spec.list("api.sans") },
    controllerManager: { extraArgs: flagsAt("controllerManager.extraArgs") },
    scheduler: { extraArgs: flagsAt("scheduler.extraArgs") },
    kubeProxy: { mode: isOff ? "none" : mode },
    dns: { domain: spec.changed("network.clusterDomain") },
  };
  const config = {
    "slipway:kubernetes": overlay(own, (pruned(fromApiServerFlags(flagsAt("api.extraArgs"))) ?? {}) as Settings),
    "slipway:addons": { storage: false },
    "slipway:etcd": { extraArgs: flagsAt("storage.etcd.extraArgs") },
  };
  return { config, left };
}

/** k0s's own configuration is a part of the first document, or a document of its own. */
export function fromK0sctl(cluster: Settings, others: readonly Settings[]): Converted {
  const source = new Source(cluster, { spec: { k0s: { dynamicConfig: false, versionChannel: "stable" } } });
  source.take(
    "apiVersion",
    "kind",
    "metadata",
    "spec.options",
    ...["apiVersion", "kind", "metadata"].map((key) => `spec.k0s.config.${key}`),
  );
  const configs = others.filter(({ kind }) => kind === "ClusterConfig");
  const specs = [
    source.mapping("spec.k0s.config.spec"),
    ...configs.map((each) => (isMapping(each.spec) ? each.spec : {})),
  ];
  const spec = new Source(specs.reduce(overlay), DEFAULTS);
  const { config, left } = clusterOf(spec);
  const found = source.list("spec.hosts").filter(isMapping).map(hostOf);
  const logins = hoisted(
    found.map(({ ssh }) => ssh),
    ["jump"],
  );
  const named = namedHosts(
    found.map(({ name, entry }, index) => ({ name, entry: overlay(entry, { ssh: logins.own[index] }) })),
  );
  const version = source.text("spec.k0s.version")?.replace(/^v|\+.*/g, "");
  const objects = others
    .filter((each) => !configs.includes(each))
    .map(({ kind }) => `The file's ${String(kind)} is an object for the cluster. Put it into a module.`);
  return {
    tool: "k0sctl",
    config: overlay(
      { "slipway:ssh": logins.shared, "slipway:hosts": named.hosts, "slipway:kubernetes": { version } },
      config as Settings,
    ),
    left: [
      ...named.left,
      ...left,
      ...found.flatMap((host) => host.left),
      ...source.left(),
      ...spec.left().map((line) => `In k0s's configuration, ${line}`),
      ...objects,
    ],
  };
}

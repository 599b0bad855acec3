/** A node's kubelet and containerd, as keys of the stack file. */
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";
import { parse } from "yaml";
import type { Settings } from "../../core/config";
import { isMapping, overlay } from "../../core/config/overlay";
import { pruned } from "../init/leftovers";
import { filtered, without, type Findings, type HostReader } from "./reader";

const REPLACED_FLAGS =
  /^(config|(bootstrap-)?kubeconfig|hostname-override|node-ip|node-labels|register-with-taints|container-runtime-endpoint|pod-infra-container-image)$/;
const REPLACED_FIELDS =
  /^(apiVersion|kind|cgroupDriver|containerRuntimeEndpoint|serverTLSBootstrap|staticPodPath|clusterDomain|rotateCertificates|registerWithTaints|tls(Cert|PrivateKey)File|authentication\.x509\..*)$/;
const USUAL_FIELDS: Settings = {
  ...{
    "authentication.anonymous.enabled": false,
    "authentication.webhook.enabled": true,
    "authorization.mode": "Webhook",
  },
  ...{ healthzBindAddress: "127.0.0.1", healthzPort: 10248, port: 10250 },
};

export async function kubeletOf(name: string, reader: HostReader, dns: string, findings: Findings): Promise<Settings> {
  const flags = reader.flagsOf("kubelet");
  const path = String(flags.config);
  const given = (parse((await reader.read(path)).text(path)) ?? {}) as Settings;
  const signs = reader.text("signs");
  if (!signs.includes("kubeadm-flags.env") || !signs.includes("kubelet-client-current.pem") || given.kind === undefined)
    findings.refuse(
      name,
      "its kubelet is not running as kubeadm set it up",
      "Join it again with kubeadm, or take it out of the cluster",
    );
  else if ((flags["cgroup-driver"] ?? given.cgroupDriver) !== "systemd")
    findings.refuse(
      name,
      "its kubelet uses the cgroup driver cgroupfs",
      "Move it to systemd first, which restarts its pods",
    );
  if ((given.staticPodPath ?? "/etc/kubernetes/manifests") !== "/etc/kubernetes/manifests")
    findings.refuse(
      name,
      `its static pods are in ${String(given.staticPodPath)}`,
      "Move them to /etc/kubernetes/manifests first",
    );
  // kubeadm writes out each field that it leaves unset.
  const isOwn = (field: string, value: unknown): boolean =>
    !(REPLACED_FIELDS.test(field) || value === "0s" || value === "" || USUAL_FIELDS[field] === value) &&
    !(field.startsWith("logging.") && String(value) === "0") &&
    !(field === "clusterDNS" && isDeepStrictEqual(value, [dns]));
  return {
    config: filtered(given, isOwn),
    extraArgs: without(flags, (flag) => REPLACED_FLAGS.test(flag) || flag === "cgroup-driver"),
  };
}

const [OLD, IMAGES, RUNTIME] = [
  "io.containerd.grpc.v1.cri",
  "io.containerd.cri.v1.images",
  "io.containerd.cri.v1.runtime",
];
const OF_IMAGES = [
  "max_concurrent_downloads",
  "image_pull_progress_timeout",
  "image_pull_with_sync_fs",
  "stats_collect_period",
  "image_decryption",
  "registry",
];
const OF_SERVER = /^(disable_tcp_service|stream_.*|enable_tls_streaming|x509_key_pair_streaming)$/;
const OF_SNAPSHOTS = ["snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"];

const mappingAt = (tree: unknown, ...keys: string[]): Settings => {
  const found = keys.reduce((at, key) => (isMapping(at) ? at[key] : undefined), tree);
  return isMapping(found) ? found : {};
};

function changes(now: unknown, usual: unknown): unknown {
  const isBlank = usual === undefined && ["", 0, false, []].some((blank) => isDeepStrictEqual(now, blank));
  if (!isMapping(now)) return isBlank || isDeepStrictEqual(now, usual) ? undefined : now;
  return Object.fromEntries(
    Object.entries(now).map(([key, value]) => [key, changes(value, isMapping(usual) ? usual[key] : undefined)]),
  );
}

/** containerd 1 has one plugin where containerd 2 has three. */
function inVersion3(config: Settings): Settings {
  const { [OLD]: _, ...plugins } = mappingAt(config, "plugins");
  const { sandbox_image: sandbox, containerd, ...cri } = mappingAt(config, "plugins", OLD);
  const own = isMapping(containerd) ? (containerd as Settings) : {};
  const moved = {
    [OLD]: without(cri, (key) => !OF_SERVER.test(key)),
    [IMAGES]: {
      ...without(cri, (key) => !OF_IMAGES.includes(key)),
      ...without(own, (key) => !OF_SNAPSHOTS.includes(key)),
      pinned_images: { sandbox },
    },
    [RUNTIME]: {
      ...without(cri, (key) => OF_SERVER.test(key) || OF_IMAGES.includes(key)),
      containerd: without(own, (key) => OF_SNAPSHOTS.includes(key)),
    },
  };
  return { ...config, plugins: overlay((pruned(moved) ?? {}) as Settings, plugins) };
}

function registriesOf(name: string, registry: Settings, findings: Findings): Settings {
  const folders = String(registry.config_path ?? "")
    .split(":")
    .filter(Boolean);
  if (folders.some((folder) => !["/etc/containerd/certs.d", "/etc/docker/certs.d"].includes(folder)))
    findings.refuse(
      name,
      `its containerd has its registries in ${folders.join(":")}`,
      "Move them to /etc/containerd/certs.d first",
    );
  const mirrors = Object.entries(mappingAt(registry, "mirrors")).map(([host, mirror]) => ({
    [host]: { mirrors: mappingAt(mirror).endpoint },
  }));
  const logins = Object.entries(mappingAt(registry, "configs")).map(([host, given]) => {
    const { username, password, ...other } = mappingAt(given, "auth");
    if (Object.keys({ ...other, ...mappingAt(given, "tls") }).length > 0)
      findings.refuse(
        name,
        `its containerd has a token or TLS settings for ${host}`,
        "Move them to that registry's hosts.toml, or to a username and password, first",
      );
    return { [host === "registry-1.docker.io" ? "docker.io" : host]: { username, password } };
  });
  return [...mirrors, ...logins].reduce<Settings>(overlay, {});
}

/** Gives the keys of `slipway:containerd`, and the folder of containerd's data. */
export function containerdOf(name: string, reader: HostReader, findings: Findings): { keys: Settings; root: string } {
  const [now, usual] = ["containerd", "containerd-defaults"].map((part) => parseToml(reader.text(part)));
  if (reader.text("docker").trim() === "loaded")
    findings.refuse(name, "Docker depends on its containerd", "Remove Docker first");
  if (
    String(reader.flagsOf("containerd-unit").config ?? "/etc/containerd/config.toml") !== "/etc/containerd/config.toml"
  )
    findings.refuse(
      name,
      "its containerd reads another file than /etc/containerd/config.toml",
      "Move that there first",
    );
  const {
    root = "/var/lib/containerd",
    version: _,
    imports: __,
    ...config
  } = inVersion3((pruned(changes(now, usual)) ?? {}) as Settings);
  const { registry, ...images } = mappingAt(config, "plugins", IMAGES);
  const { runtimes, ...containerd } = mappingAt(config, "plugins", RUNTIME, "containerd");
  // Slipway sets these itself, and the sandbox's image goes with the version of Kubernetes.
  const isOwn = (path: string, value: unknown): boolean =>
    !/^runc\.(runtime_type|options\.SystemdCgroup)$/.test(path) &&
    !(path.endsWith("sandbox") && String(value).startsWith("registry.k8s.io/pause:")) &&
    !/\.sandbox_mode$/.test(path);
  const plugins = {
    ...mappingAt(config, "plugins"),
    [IMAGES]: filtered(images, isOwn),
    [RUNTIME]: {
      ...mappingAt(config, "plugins", RUNTIME),
      containerd: { ...containerd, runtimes: filtered(runtimes ?? {}, isOwn) },
    },
  };
  return {
    root: String(root),
    keys: (pruned({ config: { ...config, plugins }, registries: registriesOf(name, mappingAt(registry), findings) }) ??
      {}) as Settings,
  };
}

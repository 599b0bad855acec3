import { stringify } from "smol-toml";
import type { Cluster, Host, Runtime } from "../../../core/config";
import { overlay } from "../../../core/config/overlay";
import { filesReadBy } from "../../../core/config/program-files";
import type { Versions } from "../../../core/config/versions";
import { noProxy, pauseImage } from "../../../core/supply/artifacts";
import type { HostFile, Payload } from "../../../core/steps/spec";
import { environmentFile, serviceFile } from "../../../core/steps/systemd";

const CONFIG = "/etc/containerd/config.toml";
const ENVIRONMENT = "/etc/containerd/environment";
const REGISTRIES = "/etc/containerd/certs.d";
const IMAGES_PLUGIN = "io.containerd.cri.v1.images";
/** The script puts true or false in its place. */
const IN_CONTAINER = "@in-container@";

export function containerdRoot({ dataDir = "/var/lib" }: Host): string {
  return `${dataDir}/containerd`;
}

const RUNC = "io.containerd.runc.v2";

function runtime({ type, binary, options }: Omit<Runtime, "nodeSelector">): object {
  if (type !== RUNC) return { runtime_type: type, ...(binary && { runtime_path: binary }), options };
  return { runtime_type: type, options: { SystemdCgroup: true, ...(binary && { BinaryName: binary }), ...options } };
}

function config({ containerd }: Cluster, host: Host, versions: Versions): string {
  const runtimes = Object.entries({ runc: { type: RUNC, options: {} }, ...containerd.runtimes });
  const own = {
    version: 3,
    root: containerdRoot(host),
    plugins: {
      [IMAGES_PLUGIN]: {
        pinned_images: { sandbox: pauseImage(versions) },
        registry: { config_path: REGISTRIES },
      },
      "io.containerd.cri.v1.runtime": {
        restrict_oom_score_adj: IN_CONTAINER,
        disable_apparmor: IN_CONTAINER,
        containerd: { runtimes: Object.fromEntries(runtimes.map(([name, each]) => [name, runtime(each)])) },
      },
    },
  };
  return stringify(overlay(own, containerd.config));
}

/** Docker Hub's name is not its server's. */
const serverOf = (name: string): string => (name === "docker.io" ? "registry-1.docker.io" : name);

function hostsFile({ containerd: { registries } }: Cluster, name: string, mirrors: readonly string[]): HostFile {
  const trust = (...names: string[]): object => {
    const ca = [...new Set(names)].filter((each) => registries[each]?.ca).map((each) => `${REGISTRIES}/${each}/ca.crt`);
    return ca.length > 0 ? { ca } : {};
  };
  const mirror = (url: string): [string, object] => {
    const { host, pathname } = new URL(url);
    return [
      url,
      {
        capabilities: ["pull", "resolve"],
        ...trust(name, host),
        ...(pathname.startsWith("/v2/") && { override_path: true }),
      },
    ];
  };
  const content = stringify({
    server: `https://${serverOf(name)}`,
    ...trust(name),
    host: Object.fromEntries(mirrors.map(mirror)),
  });
  return { path: `${REGISTRIES}/${name}/hosts.toml`, content };
}

export function containerdFiles(cluster: Cluster, host: Host, versions: Versions): HostFile[] {
  return [
    { path: CONFIG, mode: "600", content: `${config(cluster, host, versions)}\n` },
    ...(versions.crictl === "none"
      ? []
      : [
          {
            path: "/etc/crictl.yaml",
            content: "runtime-endpoint: unix:///run/containerd/containerd.sock\ntimeout: 10\n",
          },
        ]),
    ...Object.entries(cluster.containerd.registries).map(([name, { mirrors }]) => hostsFile(cluster, name, mirrors)),
    serviceFile({
      name: "containerd",
      description: "containerd",
      command: ["/usr/local/bin/containerd", "--config", CONFIG],
      reads: filesReadBy(cluster, host, "containerd"),
      unit: ["After=slipway-kernel.service", `RequiresMountsFor=${containerdRoot(host)}`],
      // With this kill mode a restart leaves the pods running.
      service: [
        "Type=notify",
        `EnvironmentFile=${ENVIRONMENT}`,
        "Delegate=yes",
        "KillMode=process",
        "TasksMax=infinity",
        "OOMScoreAdjust=-999",
      ],
    }),
  ];
}

/** The configuration as the script completes it. */
export function writtenConfig(
  cluster: Cluster,
  host: Host,
  versions: Versions,
  inContainer: boolean,
  { settings }: Payload,
): HostFile {
  const content = config(cluster, host, versions).replaceAll(`"${IN_CONTAINER}"`, String(inContainer));
  return { path: CONFIG, content: `${content}\n${String(settings?.logins ?? "")}` };
}

export function containerdSecrets(cluster: Cluster): Payload {
  const { proxy } = cluster.downloads;
  const registries = Object.entries(cluster.containerd.registries);
  const logins = registries
    .filter(([, { username }]) => username !== undefined)
    .map(([name, { username, password }]) => {
      const table = `[plugins.${JSON.stringify(IMAGES_PLUGIN)}.registry.configs.${JSON.stringify(serverOf(name))}.auth]`;
      return `\n${table}\n${stringify({ username, password })}\n`;
    });
  return {
    settings: { logins: logins.join("") },
    files: [
      {
        path: ENVIRONMENT,
        content: environmentFile(proxy ? { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: noProxy(cluster) } : {}),
      },
      ...registries.flatMap(([name, { ca }]) =>
        ca ? { path: `${REGISTRIES}/${name}/ca.crt`, mode: "644", content: ca } : [],
      ),
    ],
  };
}

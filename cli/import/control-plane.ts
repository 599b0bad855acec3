/** The control plane's flags, keys and files, as keys of the stack file. */
import { X509Certificate } from "node:crypto";
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Flags, Settings } from "../../core/config";
import { nthAddress } from "../../core/config/addresses";
import { pairsOf } from "../../core/config/extra-args";
import { overlay } from "../../core/config/overlay";
import { toYaml } from "../../core/steps/objects";
import { CONTROL_PLANE_PROGRAMS } from "../../core/supply/artifacts";
import { fromApiServerFlags } from "../init/flags";
import { pruned } from "../init/leftovers";
import { tagOf, without, type Findings, type HostReader, type StaticPod } from "./reader";

export interface ControlPlane {
  readonly name: string;
  readonly address: string;
  readonly reader: HostReader;
}

/** Those that name kubeadm's own keys and addresses, for which Slipway has its own, and those that have a stack key. */
const REPLACED = new RegExp(
  `^(${[
    "advertise-address|secure-port|tls-(cert|private-key)-file|client-ca-file|etcd-(servers|cafile|certfile|keyfile)|kubelet-(client-.*|preferred-address-types|certificate-authority)",
    "proxy-client-.*|requestheader-.*|service-account-(key|signing-key|private-key)-file|enable-bootstrap-token-auth|encryption-provider-config",
    "(authentication-|authorization-)?kubeconfig|root-ca-file|cluster-signing-(cert|key)-file|service-cluster-ip-range|cluster-cidr|cluster-name|apiserver-count",
  ].join("|")})$`,
);
const USUAL: Flags = {
  ...{
    "allow-privileged": "true",
    "authorization-mode": "Node,RBAC",
    "bind-address": "127.0.0.1",
    "leader-elect": "true",
    profiling: "false",
  },
  ...{ "allocate-node-cidrs": "true", "use-service-account-credentials": "true", "node-cidr-mask-size": "24" },
};
const USUAL_MOUNTS =
  /^\/(etc\/(ssl|pki|ca-certificates)(\/.*)?|usr\/(local\/)?share\/ca-certificates|etc\/kubernetes\/(pki|ssl|[\w-]+\.conf)|usr\/libexec\/kubernetes\/.*)$/;

const ownFlags = ({ flags }: StaticPod): Flags =>
  without(flags, (name, value) => REPLACED.test(name) || USUAL[name] === value);

/** With no encryption so far, an API server that encrypted would write what those beside it cannot read. */
const NO_ENCRYPTION = toYaml({
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "EncryptionConfiguration",
  resources: [{ resources: ["secrets"], providers: [{ identity: {} }] }],
});

/** A path of a pod's, as its host has it. */
function onHost({ mounts }: StaticPod, path = ""): string {
  const mount = mounts.findLast(({ mountPath }) => `${path}/`.startsWith(`${mountPath.replace(/\/$/, "")}/`));
  return mount ? posix.join(mount.hostPath, path.slice(mount.mountPath.length)) : path;
}

/** A new control plane needs the files that the others were given by hand, so the stack file holds them. */
async function filesOf(
  { name, reader }: ControlPlane,
  program: string,
  pod: StaticPod,
  findings: Findings,
): Promise<Settings[]> {
  const { "audit-log-path": log = "", "encryption-provider-config": encryption } = pod.values;
  const named = pairsOf(ownFlags(pod)).flatMap(([flag, value]) =>
    value.startsWith("/") && !/^(audit-log-path|flex-volume-plugin-dir)$/.test(flag) ? value : [],
  );
  const mounts = pod.mounts.filter(({ mountPath }) => !USUAL_MOUNTS.test(mountPath) && !log.startsWith(mountPath));
  for (const { hostPath, mountPath } of pod.mounts.filter(
    (each) => each.hostPath !== each.mountPath && [...named, log].some((path) => path.startsWith(each.mountPath)),
  ))
    findings.notes.add(
      `${program} saw ${hostPath} as ${mountPath}. The host will have what it needs of that at ${mountPath}.`,
    );
  const paths = [...new Set([...named, ...mounts.map(({ mountPath }) => mountPath)])];
  await reader.read(...paths.map((path) => onHost(pod, path)));
  const files = new Map(
    paths.flatMap((path) =>
      reader
        .filesAt(onHost(pod, path))
        .map(([own, text]) => [path + own.slice(onHost(pod, path).length), text] as const),
    ),
  );
  files.delete(encryption ?? "");
  for (const path of named.filter((each) => reader.filesAt(onHost(pod, each)).length === 0))
    findings.refuse(
      name,
      `${program} names ${path}, which is no file there`,
      "Take that flag out of its manifest first",
    );
  for (const [path] of [...files].filter(([, text]) => /[\0\uFFFD]/.test(text)))
    findings.refuse(
      name,
      `${program} is given ${path}, which is not text`,
      "Take that volume out of its manifest first",
    );
  return [...files].filter(([, text]) => text !== "").map(([path, text]) => ({ path, text, restart: program }));
}

async function keysOf(
  { name, reader }: ControlPlane,
  api: StaticPod,
  manager: StaticPod,
  findings: Findings,
): Promise<{ pki: Settings; encryptionConfig: string }> {
  const read = async (pod: StaticPod, flag: string, path = pod.values[flag]): Promise<string> =>
    (await reader.read(onHost(pod, path) || undefined)).text(onHost(pod, path)) ||
    (findings.refuse(
      name,
      `it has no ${path ?? `--${flag}`}`,
      "Slipway needs the cluster's own keys, so put it there",
    ) ??
      "");
  const authority = async (flag: string): Promise<Settings> => ({
    cert: await read(api, flag),
    key: await read(api, flag, api.values[flag]?.replace(/\.crt$/, ".key")),
  });
  if ([api.flags["service-account-key-file"]].flat().length > 1)
    findings.refuse(name, "its API server takes the tokens of several keys", "End that rotation first");
  const encryption = api.values["encryption-provider-config"] && (await read(api, "encryption-provider-config"));
  if (encryption && /\bkms:/.test(encryption))
    findings.refuse(name, "its Secrets are encrypted by a KMS plugin", "Move them to a local key first");
  if (!encryption)
    findings.notes.add(
      "Secrets are not encrypted in etcd, and stay so until you give apiServer.encryptionConfig a key.",
    );
  return {
    pki: {
      ca: await authority("client-ca-file"),
      frontProxyCa: await authority("requestheader-client-ca-file"),
      serviceAccountKey: await read(manager, "service-account-private-key-file"),
    },
    encryptionConfig: encryption || NO_ENCRYPTION,
  };
}

function namesIn({ reader }: ControlPlane): string[] {
  const { subjectAltName = "" } = new X509Certificate(reader.text("/etc/kubernetes/pki/apiserver.crt"));
  return subjectAltName
    .split(", ")
    .map((entry) => entry.replace(/^[^:]*:/, ""))
    .filter((name) => !name.includes(":"));
}

function endpointOf(all: readonly ControlPlane[], port: string, given: string, findings: Findings): Settings {
  const [host = "", hostPort = port] = given.split(":");
  const isOwnAddress = host === "" || all.some(({ address }) => address === host);
  // Each node's own proxy is at this address, and until the last control plane is taken over it meets kubeadm's certificates.
  if (isOwnAddress && (all.length === 1 || all.every((each) => namesIn(each).includes("127.0.0.1"))))
    return port === "6443" ? {} : { port };
  if (port !== "6443")
    findings.refuse(
      "the API servers",
      `they listen on ${port} behind ${given}`,
      "Move them and the balancer to 6443 first",
    );
  return { address: host, port: hostPort === "6443" ? undefined : hostPort };
}

function checkAlike(all: readonly ControlPlane[], program: string, first: StaticPod, findings: Findings): void {
  const comparable = (pod: StaticPod, { address }: ControlPlane): Flags =>
    without(ownFlags(pod), (_, value) => value === address);
  for (const each of all) {
    const pod =
      each.reader.staticPod(program) ??
      findings.refuse(each.name, `it has no manifest for ${program}`, "Repair it with kubeadm first");
    if (pod === undefined) continue;
    const [own, wanted] = [comparable(pod, each), comparable(first, all[0] as ControlPlane)];
    const differing = Object.keys({ ...own, ...wanted }).filter((flag) => !isDeepStrictEqual(own[flag], wanted[flag]));
    if (differing.length > 0)
      findings.refuse(
        each.name,
        `its ${program} differs from ${all[0]?.name}'s in ${differing.join(", ")}`,
        "Make them alike first",
      );
    if (tagOf(pod.image) !== tagOf(first.image))
      findings.refuse(each.name, `its ${program} is ${pod.image}`, "Finish the upgrade first");
    if (pod.variables.length > 0)
      findings.refuse(
        each.name,
        `its ${program} has the variables ${pod.variables.join(", ")}`,
        "Take them out of its manifest first",
      );
  }
}

/** @param configuration kubeadm's ClusterConfiguration. */
export async function controlPlaneOf(
  all: readonly [ControlPlane, ...ControlPlane[]],
  configuration: { readonly controlPlaneEndpoint?: string; readonly networking?: { readonly dnsDomain?: string } },
  findings: Findings,
): Promise<{ config: Settings; files: Settings[]; api: StaticPod } | undefined> {
  const [first] = all;
  const [api, manager, scheduler] = CONTROL_PLANE_PROGRAMS.map((program) => first.reader.staticPod(program));
  if (!api || !manager || !scheduler)
    return findings.refuse(first.name, "it lacks a manifest of the control plane", "Repair it with kubeadm first");
  const files: Settings[] = [];
  for (const [index, pod] of [api, manager, scheduler].entries()) {
    checkAlike(all, CONTROL_PLANE_PROGRAMS[index] ?? "", pod, findings);
    files.push(...(await filesOf(first, CONTROL_PLANE_PROGRAMS[index] ?? "", pod, findings)));
  }
  const [podSubnet, serviceSubnet = ""] = [manager.values["cluster-cidr"], api.values["service-cluster-ip-range"]];
  if (/[,:]/.test(`${podSubnet}${serviceSubnet}`))
    return findings.refuse("the cluster", "it has IPv6 ranges", "Slipway runs only IPv4");
  const domain = configuration.networking?.dnsDomain ?? "cluster.local";
  const endpoint = endpointOf(
    all,
    api.values["secure-port"] ?? "6443",
    configuration.controlPlaneEndpoint ?? "",
    findings,
  );
  const usualNames = [
    ...[
      "kubernetes",
      "kubernetes.default",
      "kubernetes.default.svc",
      `kubernetes.default.svc.${domain}`,
      nthAddress(serviceSubnet, 1),
    ],
    ...["localhost", "127.0.0.1", endpoint.address, ...all.flatMap(({ name, address }) => [name, address])],
  ];
  const { pki, encryptionConfig } = await keysOf(first, api, manager, findings);
  const isUsual = (name: string, value: unknown): boolean =>
    value === first.address ||
    (name === "service-account-issuer" && value === `https://kubernetes.default.svc.${domain}`);
  const kubernetes = {
    ...{
      version: tagOf(api.image),
      method: "kubeadm",
      cni: "none",
      podSubnet,
      serviceSubnet,
      endpoint,
      dns: { domain },
    },
    apiServer: {
      extraSans: [...new Set(all.flatMap(namesIn))].filter((name) => !usualNames.includes(name)),
      encryptionConfig,
    },
    controllerManager: {
      extraArgs: {
        ...without(ownFlags(manager), isUsual),
        ...(manager.values["allocate-node-cidrs"] !== "true" && { "allocate-node-cidrs": "false" }),
      },
    },
    scheduler: { extraArgs: without(ownFlags(scheduler), isUsual) },
  };
  const config = {
    "slipway:kubernetes": overlay(
      kubernetes,
      (pruned(fromApiServerFlags(without(ownFlags(api), isUsual))) ?? {}) as Settings,
    ),
    "slipway:pki": pki,
  };
  // One file may be given to several programs.
  const paths = [...new Set(files.map(({ path }) => path))];
  const merged = paths.map((path) => ({
    ...files.find((file) => file.path === path),
    restart: files.flatMap((file) => (file.path === path ? file.restart : [])),
  }));
  return { config, files: merged, api };
}

/** The user's own settings of etcd, the kubelet, containerd and the network that the rest of the cluster could not live with. */
import type { Cluster, Flags, Settings } from "./cluster";
import { gateProblems } from "./feature-gates";
import { MANAGED, use } from "./flags";
import { isMapping } from "./overlay";
import { keyProblem, type Problem } from "./problems";
import { releaseOf } from "./upstream";

type Taken = readonly (readonly [name: RegExp, fix: string])[];

const ETCD_FLAGS: Taken = [
  [/^(data|wal)-dir$/, use("hosts.NAME.dataDir")],
  [/^force-new-cluster$/, "Use slipway restore"],
  [
    /^(name|config-file|version|help|discovery.*|initial-(cluster.*|advertise-peer-urls)|(listen|advertise)-(client|peer)-urls)$/,
    MANAGED,
  ],
  [/^(peer-)?((client-)?(cert|key)-file|trusted-ca-file|client-cert-auth|auto-tls)$/, MANAGED],
];

const KUBELET_FLAGS: Taken = [
  [/^node-labels$/, use("hosts.NAME.labels")],
  [/^register-with-taints$/, use("hosts.NAME.taints")],
  [/^cluster-domain$/, use("kubernetes.dns.domain")],
  [
    /^(config|(bootstrap-)?kubeconfig|hostname-override|node-ip|(root|cert)-dir|cgroup-driver|container-runtime-endpoint)$/,
    MANAGED,
  ],
  [/^(pod-manifest-path|(healthz-)?port|rotate-server-certificates|client-ca-file|version|help)$/, MANAGED],
];

const CONTAINERD_FIELDS: Taken = [
  [/^root$/, use("hosts.NAME.dataDir")],
  [/\.images\.registry\.(configs|config_path|mirrors)\b/, use("containerd.registries")],
  [/^(version|state|grpc\.address)$/, MANAGED],
  [
    /^plugins\.(cri|io\.containerd\.grpc\.v1\.cri\.(containerd|registry|cni|sandbox_image))\b/,
    "Write it as in version 3 of containerd's configuration",
  ],
];

const PROXY_FIELDS: Taken = [
  [/^mode$/, use("kubernetes.kubeProxy.mode")],
  [/^clusterCIDR$/, use("kubernetes.podSubnet")],
  [/^(apiVersion|kind|hostnameOverride|bindAddress|healthzBindAddress|clientConnection\.kubeconfig)$/, MANAGED],
];

const fieldsOf = (settings: Settings): string[] =>
  Object.entries(settings).flatMap(([name, value]) =>
    isMapping(value) ? fieldsOf(value).map((below) => `${name}.${below}`) : name,
  );

function taken(key: string, names: readonly string[], table: Taken): Problem[] {
  return [...new Set(names)].flatMap((name) => {
    const [, fix] = table.find(([pattern]) => pattern.test(name)) ?? [];
    return fix === undefined ? [] : keyProblem(`${key}.${name}`, "it cannot be set here", fix);
  });
}

/** Each of these keys writes a flag, which the user's own would silently win over. */
function* setTwice({ kubernetes, etcd }: Cluster): Iterable<Problem> {
  const { apiServer, controllerManager, scheduler, exposeMetrics } = kubernetes;
  const { admissionConfig, audit, oidc } = apiServer;
  const hasAdmission = admissionConfig.podSecurity ?? Object.keys(admissionConfig.plugins)[0];
  const table: [isSet: unknown, key: string, owner: string, flags: Flags, names: RegExp][] = [
    [audit.policy, "apiServer.audit.policy", "kubernetes.apiServer", apiServer.extraArgs, /^audit-policy-file$/],
    [
      hasAdmission,
      "apiServer.admissionConfig",
      "kubernetes.apiServer",
      apiServer.extraArgs,
      /^admission-control-config-file$/,
    ],
    [oidc, "apiServer.oidc", "kubernetes.apiServer", apiServer.extraArgs, /^(authentication-config|oidc-.*)$/],
    [exposeMetrics, "exposeMetrics", "etcd", etcd.extraArgs, /^listen-metrics-urls$/],
    [exposeMetrics, "exposeMetrics", "kubernetes.controllerManager", controllerManager.extraArgs, /^bind-address$/],
    [exposeMetrics, "exposeMetrics", "kubernetes.scheduler", scheduler.extraArgs, /^bind-address$/],
  ];
  for (const [isSet, key, owner, flags, names] of table) {
    for (const name of Object.keys(flags).filter((each) => isSet && names.test(each)))
      yield keyProblem(`${owner}.extraArgs.${name}`, `it is set, and so is slipway:kubernetes.${key}`, "Keep one");
  }
}

export function* programProblems(cluster: Cluster): Iterable<Problem> {
  const { kubernetes, etcd, containerd, hosts } = cluster;
  yield* taken("etcd.extraArgs", Object.keys(etcd.extraArgs), ETCD_FLAGS);
  yield* taken(
    "kubernetes.kubelet.extraArgs",
    hosts.flatMap(({ kubeletArgs }) => Object.keys(kubeletArgs)),
    KUBELET_FLAGS,
  );
  yield* taken("containerd.config", fieldsOf(containerd.config), CONTAINERD_FIELDS);
  yield* taken("kubernetes.kubeProxy.config", fieldsOf(kubernetes.kubeProxy.config), PROXY_FIELDS);
  yield* setTwice(cluster);
  if (etcd.external && Object.keys(etcd.extraArgs).length > 0)
    yield keyProblem("etcd.extraArgs", "it is set, but etcd is external", "Set those flags where that etcd runs");
  if ("runc" in containerd.runtimes)
    yield keyProblem(
      "containerd.runtimes.runc",
      "that is the name of Slipway's own runtime",
      "Choose another, or change it under containerd.config",
    );
  if (kubernetes.flannel.mtu !== undefined && kubernetes.flannel.backend === "host-gw")
    yield keyProblem(
      "kubernetes.flannel.mtu",
      "it is set, but host-gw takes the MTU of the hosts' own interface",
      "Remove it",
    );
  for (const zone of Object.keys(kubernetes.dns.zones).filter((each) =>
    `.${each}`.endsWith(`.${kubernetes.dns.domain}`),
  ))
    yield keyProblem(
      `kubernetes.dns.zones.${zone}`,
      `it is within the cluster's own ${kubernetes.dns.domain}`,
      "Remove it",
    );
  const release = releaseOf(cluster);
  for (const [name, isOn] of Object.entries(kubernetes.featureGates))
    if (release)
      yield* gateProblems(name, isOn, { where: `slipway:kubernetes.featureGates.${name}`, program: "", release });
}

import { gte } from "semver";
import type { Cluster } from "./cluster";
import { suggestion } from "./parse";
import type { Problem } from "./problems";

const COMPONENTS = ["apiServer", "controllerManager", "scheduler"] as const;
type Component = (typeof COMPONENTS)[number];

interface Dropped {
  readonly flags: readonly string[];
  readonly of: readonly Component[];
  readonly since: string;
  readonly fix: string;
}

const API: readonly Component[] = ["apiServer"];
const CLIENTS: readonly Component[] = ["controllerManager", "scheduler"];
const LOG_FLAGS = ["logtostderr", "alsologtostderr", "log-dir", "log-file", "log-file-max-size", "stderrthreshold"];

const DROPPED: readonly Dropped[] = [
  {
    flags: ["insecure-bind-address", "insecure-port", "address", "port"],
    of: API,
    since: "1.24",
    fix: "Remove it: there is no insecure port, and clients use TLS on 6443 with the kubeconfig output",
  },
  { flags: ["address", "port"], of: CLIENTS, since: "1.24", fix: "Use bind-address; the port is TLS only" },
  {
    flags: ["kubelet-https"],
    of: API,
    since: "1.22",
    fix: "Remove it: kubelets are always reached with a client certificate",
  },
  { flags: ["enable-swagger-ui"], of: API, since: "1.24", fix: "Remove it; the schema is served at /openapi/v3" },
  { flags: ["basic-auth-file"], of: API, since: "1.19", fix: "Use client certificates or the oidc-* flags" },
  {
    flags: ["experimental-encryption-provider-config"],
    of: API,
    since: "1.14",
    fix: "Remove it: Secrets are encrypted already",
  },
  {
    flags: ["cloud-provider", "cloud-config"],
    of: API,
    since: "1.33",
    fix: "Run an external cloud controller manager",
  },
  { flags: LOG_FLAGS, of: COMPONENTS, since: "1.26", fix: "Remove it: logs go to the journal or the pod's log" },
  {
    flags: ["experimental-cluster-signing-duration"],
    of: ["controllerManager"],
    since: "1.25",
    fix: "Use cluster-signing-duration",
  },
  {
    flags: ["pod-eviction-timeout"],
    of: ["controllerManager"],
    since: "1.27",
    fix: "Use the API server's default-unreachable-toleration-seconds",
  },
  {
    flags: ["policy-config-file", "algorithm-provider"],
    of: ["scheduler"],
    since: "1.23",
    fix: "Use config, with a KubeSchedulerConfiguration",
  },
];

const use = (key: string): string => `Use slipway:${key}`;
const MANAGED = "Remove it: Slipway sets it, and the cluster depends on its value";

/** Flags that a stack key sets, or that the rest of the cluster is wired to. */
const TAKEN: Readonly<Record<string, string>> = {
  "admission-control": use("kubernetes.apiServer.admissionPlugins"),
  "enable-admission-plugins": use("kubernetes.apiServer.admissionPlugins"),
  "service-cluster-ip-range": use("kubernetes.serviceSubnet"),
  "service-node-port-range": use("kubernetes.nodePortRange"),
  "cluster-cidr": use("kubernetes.podSubnet"),
  "event-ttl": use("kubernetes.apiServer.eventTtl"),
  "audit-log-path": use("kubernetes.apiServer.audit.path"),
  "etcd-servers": use("etcd.external"),
  "secure-port": `${use("kubernetes.endpoint.port")} for the API; the other ports are fixed`,
  master: "Remove it: nothing listens on an insecure port, and each component has a kubeconfig",
  kubeconfig: MANAGED,
  "advertise-address": MANAGED,
  "client-ca-file": MANAGED,
  "etcd-prefix": MANAGED,
  "encryption-provider-config": MANAGED,
  "enable-bootstrap-token-auth": MANAGED,
};

const ADMISSION_PLUGINS = `AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning
  CertificateSubjectRestriction ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass
  DefaultTolerationSeconds DenyServiceExternalIPs EventRateLimit ExtendedResourceToleration ImagePolicyWebhook
  LimitPodHardAntiAffinityTopology LimitRanger MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision
  NamespaceExists NamespaceLifecycle NodeDeclaredFeatureValidator NodeRestriction OwnerReferencesPermissionEnforcement
  PersistentVolumeClaimResize PodNodeSelector PodSecurity PodTolerationRestriction PodTopologyLabels Priority
  ResourceQuota RuntimeClass ServiceAccount StorageObjectInUseProtection TaintNodesByCondition
  ValidatingAdmissionPolicy ValidatingAdmissionWebhook`.split(/\s+/);

const DROPPED_PLUGINS = new Map([
  ["podsecuritypolicy", "Use PodSecurity, which is on by default"],
  ["securitycontextdeny", "Use PodSecurity, which is on by default"],
  ["persistentvolumelabel", "Remove it: a CSI driver labels its own volumes"],
  ["initializers", "Use an admission webhook"],
  ["podpreset", "Use an admission webhook"],
]);

export function admissionPluginName(given: string): string {
  return ADMISSION_PLUGINS.find((name) => name.toLowerCase() === given.toLowerCase()) ?? given;
}

function pluginProblems({ kubernetes }: Cluster): Problem[] {
  return kubernetes.apiServer.admissionPlugins
    .filter((name) => !ADMISSION_PLUGINS.includes(name))
    .map((name) => {
      const meant = suggestion(name, ADMISSION_PLUGINS);
      return {
        where: "slipway:kubernetes.apiServer.admissionPlugins",
        what: `Kubernetes has no admission plugin "${name}"`,
        fix: DROPPED_PLUGINS.get(name.toLowerCase()) ?? (meant ? `Write ${meant}, if you meant that` : "Remove it"),
      };
    });
}

export function flagProblems(cluster: Cluster): Problem[] {
  const { version } = cluster.kubernetes;
  const flags = COMPONENTS.flatMap((component) =>
    Object.keys(cluster.kubernetes[component].extraArgs).flatMap((flag): Problem[] => {
      const where = `slipway:kubernetes.${component}.extraArgs.${flag}`;
      const dropped = DROPPED.find(({ flags, of }) => flags.includes(flag) && of.includes(component));
      if (dropped && (version === "" || gte(version, `${dropped.since}.0-0`))) {
        return [{ where, what: `Kubernetes dropped --${flag} in ${dropped.since}`, fix: dropped.fix }];
      }
      const fix = Object.hasOwn(TAKEN, flag) ? TAKEN[flag] : undefined;
      return fix === undefined ? [] : [{ where, what: `--${flag} cannot be set here`, fix }];
    }),
  );
  return [...flags, ...pluginProblems(cluster)];
}

/** KubeletConfiguration fields that the rest of the cluster is wired to. */
const KUBELET_FIELDS = new Map([
  ["clusterDomain", use("kubernetes.dns.domain")],
  ...[
    "apiVersion",
    "kind",
    "cgroupDriver",
    "containerRuntimeEndpoint",
    "serverTLSBootstrap",
    "staticPodPath",
    "port",
    "healthzPort",
  ].map((field): [string, string] => [field, MANAGED]),
  ["registerWithTaints", use("hosts.NAME.taints")],
]);

export function kubeletProblems(cluster: Cluster): Problem[] {
  const fields = new Set(cluster.hosts.flatMap((host) => Object.keys(host.kubeletConfig)));
  return [...KUBELET_FIELDS]
    .filter(([field]) => fields.has(field))
    .map(([field, fix]) => ({ where: `kubelet.config.${field}`, what: "this field cannot be set here", fix }));
}

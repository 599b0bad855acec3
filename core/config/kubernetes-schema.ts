/** The keys of `slipway:kubernetes`. */
import { admissionConfig, auditPolicy, encryptionConfig, oidcSchema } from "./api-server-settings";
import { extraArgs } from "./extra-args";
import { anyMapping, named, section } from "./sections";
import * as is from "./values";

export const kubelet = section({ config: anyMapping.default({}), extraArgs }).prefault({});

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function kubernetesSchema(directory: string) {
  return section({
    version: is.version("1.37.2", ">=1.33.0-0 <1.38.0-0", "Kubernetes 1.33 to 1.37").optional(),
    method: is.oneOf(["binary", "kubeadm"]).default("binary"),
    podSubnet: is.subnet.default("10.244.0.0/16"),
    serviceSubnet: is.subnet.default("10.96.0.0/12"),
    nodePortRange: is.portRange.default("30000-32767"),
    cni: is.oneOf(["flannel", "calico", "none"]).default("flannel"),
    flannel: section({
      version: is.version("0.28.4", ">=0.26.0", "Flannel 0.26 and later").optional(),
      backend: is.oneOf(["vxlan", "host-gw"]).default("vxlan"),
      mtu: is.whole(576, 9216).optional(),
    }).prefault({}),
    calico: section({
      version: is.version("3.31.7", "^3.28.0", "Calico 3.28 and later").optional(),
      mtu: is.whole(576, 9216).optional(),
      interface: is.matching(/^\S+$/, "Use an interface's name or a pattern, as in eth1 or ens.*").optional(),
    }).prefault({}),
    endpoint: section({
      virtualIp: is.address.optional(),
      address: is.addressOrName.optional(),
      hostname: is.dnsName.optional(),
      port: is.port.optional(),
    }).prefault({}),
    apiServer: section({
      admissionPlugins: is.list(is.line).default([]),
      eventTtl: is.duration.default("1h"),
      audit: section({
        path: is.hostPath.default("/var/log/kubernetes/audit.log"),
        maxAge: is.whole(0, 36500).default(30),
        maxBackup: is.whole(0, 10000).default(3),
        maxSize: is.whole(1, 1000000).default(100),
        policy: auditPolicy(directory).optional(),
      }).prefault({}),
      admissionConfig,
      encryptionConfig: encryptionConfig(directory).optional(),
      oidc: oidcSchema(directory).optional(),
      extraSans: is.list(is.sanName).default([]),
      extraArgs,
    }).prefault({}),
    controllerManager: section({ extraArgs }).prefault({}),
    scheduler: section({ extraArgs }).prefault({}),
    kubelet,
    kubeProxy: section({
      mode: is.oneOf(["iptables", "nftables", "ipvs", "none"]).default("iptables"),
      config: anyMapping.default({}),
    }).prefault({}),
    featureGates: named("Use a feature gate's name", (key) => /^\w+$/.exec(key)?.[0], is.yesOrNo).default({}),
    exposeMetrics: is.yesOrNo.default(false),
    dns: section({
      version: is.version("1.12.1", "^1.11.0", "CoreDNS 1.11 and later").optional(),
      domain: is.dnsName.default("cluster.local"),
      upstreams: is.list(is.resolver).default([]),
      replicas: is.whole(1, 100).optional(),
      zones: named(
        "Use a domain, as in corp.example.com",
        is.asDnsName,
        is.list(is.resolver).refine((servers) => servers.length > 0, "Give a name server"),
      ).default({}),
    }).prefault({}),
  });
}

import { parse } from "yaml";
import type { OpenShiftCluster } from "../../../core/config";
import { domainOf, releaseMinor } from "../../../core/config/openshift";
import { toYaml } from "../../../core/steps/objects";

export function noProxyOf(cluster: OpenShiftCluster): string {
  return [`.${domainOf(cluster)}`, cluster.network.subnet, ...cluster.downloads.noProxy].join(",");
}

/** Some installers stop at a key that they do not know, so each is written only for the releases that have it. */
export function installConfig(cluster: OpenShiftCluster, ownKey: string): string {
  const { openshift, network, downloads } = cluster;
  const { mirrors, ca } = openshift;
  const minor = releaseMinor(openshift.version);
  const sources = Object.entries(mirrors).map(([source, mirrors]) => ({ source, mirrors }));
  return toYaml({
    apiVersion: "v1",
    baseDomain: openshift.baseDomain,
    metadata: { name: openshift.name },
    controlPlane: { name: "master", replicas: 3 },
    // The installer makes no machines, however many workers boot.
    compute: [{ name: "worker", replicas: 0 }],
    networking: {
      networkType: openshift.networkType,
      clusterNetwork: [{ cidr: openshift.clusterNetwork, hostPrefix: openshift.hostPrefix }],
      serviceNetwork: [openshift.serviceNetwork],
      machineNetwork: [{ cidr: network.subnet }],
    },
    platform: { none: {} },
    pullSecret: openshift.pullSecret,
    sshKey: [ownKey, ...openshift.sshKeys].join("\n"),
    ...(downloads.proxy && {
      proxy: { httpProxy: downloads.proxy, httpsProxy: downloads.proxy, noProxy: noProxyOf(cluster) },
    }),
    ...(ca && { additionalTrustBundle: ca }),
    ...(ca && minor >= 12 && { additionalTrustBundlePolicy: "Always" }),
    ...(sources.length > 0 && { [minor >= 14 ? "imageDigestSources" : "imageContentSources"]: sources }),
  });
}

export const apiEndpointOf = (cluster: OpenShiftCluster): string => `https://api.${domainOf(cluster)}:6443`;

/** With an address, it works where the cluster's names do not resolve. */
export function kubeconfigFor(cluster: OpenShiftCluster, kubeconfig: string, address?: string): string {
  const content = parse(kubeconfig) as { clusters: { cluster: Record<string, string | undefined> }[] };
  for (const entry of content.clusters) {
    entry.cluster.server = address ? `https://${address}:6443` : apiEndpointOf(cluster);
    entry.cluster["tls-server-name"] = address && `api.${domainOf(cluster)}`;
  }
  return toYaml(content);
}

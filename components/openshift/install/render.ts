import { parse } from "yaml";
import type { OpenShiftCluster } from "../../../core/config";
import { bootingAs, domainOf, releaseMinor } from "../../../core/config/openshift";
import { toYaml } from "../../../core/steps/objects";
import type { HostFile } from "../../../core/steps/spec";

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
    controlPlane: { name: "master", replicas: bootingAs(cluster, "master").length, platform: {} },
    // The installer makes no machines, however many workers boot.
    compute: [{ name: "worker", replicas: 0, platform: {} }],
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

function chrony(role: string, servers: readonly string[]): object {
  const lines = [...servers.map((server) => `server ${server} iburst`), "driftfile /var/lib/chrony/drift"];
  const source = `data:;base64,${btoa([...lines, "makestep 1.0 3", "rtcsync", ""].join("\n"))}`;
  const files = [{ path: "/etc/chrony.conf", mode: 0o644, overwrite: true, contents: { source } }];
  return {
    apiVersion: "machineconfiguration.openshift.io/v1",
    kind: "MachineConfig",
    metadata: { name: `50-slipway-${role}-chrony`, labels: { "machineconfiguration.openshift.io/role": role } },
    spec: { config: { ignition: { version: "3.2.0" }, storage: { files } } },
  };
}

/** By their paths in the installer's folder. */
export function extraManifests({ openshift: { ntpServers, manifests } }: OpenShiftCluster): HostFile[] {
  const clocks = ntpServers.length > 0 ? ["master", "worker"].map((role) => toYaml(chrony(role, ntpServers))) : [];
  return [...clocks, ...manifests].map((content, index) => ({
    path: `openshift/99_slipway_${String(index).padStart(3, "0")}.yaml`,
    content,
  }));
}

export const apiEndpointOf = (cluster: OpenShiftCluster): string => `https://api.${domainOf(cluster)}:6443`;

/**
 * With an address, it works where the cluster's names do not resolve. It then asks for the certificate of `api-int`,
 * which stays the cluster's own when the user gives `api` another.
 */
export function kubeconfigFor(cluster: OpenShiftCluster, kubeconfig: string, address?: string): string {
  const content = parse(kubeconfig) as { clusters: { cluster: Record<string, string | undefined> }[] };
  for (const entry of content.clusters) {
    entry.cluster.server = address ? `https://${address}:6443` : apiEndpointOf(cluster);
    entry.cluster["tls-server-name"] = address && `api-int.${domainOf(cluster)}`;
  }
  return toYaml(content);
}

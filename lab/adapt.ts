import { readFileSync } from "node:fs";
import { refuse, type Cluster, type Site } from "../core/config";
import { nthAddress } from "../core/config/addresses";
import { versionsOf, type Versions } from "../core/config/versions";
import { MIRROR_PORT, mirrorSettings } from "./mirror";
import { Place } from "./place";
import type { Source } from "../core/supply/source";
import { isStocked } from "./supply/stock";
import { LAB_VERSIONS, withLabAddons, withLabContainerd } from "./supply/versions";

/** The address of the lab's bridge, where the mirror answers. */
export function gatewayOf({ network: { subnet = "", gateway }, hosts, kubernetes }: Cluster): string {
  const address = gateway ?? nthAddress(subnet, 1);
  if ([kubernetes.endpoint.virtualIp, ...hosts.map((host) => host.address)].includes(address)) {
    refuse("slipway:network.gateway", `it is missing, and ${address} is taken`, "Give a spare address in the subnet");
  }
  return address;
}

/** Outside the lab a machine's address may be a real host's, so nothing is dialled from there. */
export function withLabLogin<C extends Site>(cluster: C): C {
  const place = new Place();
  if (!place.isEntered) {
    refuse("slipway:machines.provider", "it is lab, but this runs outside the lab", "Run it in npx slipway lab shell");
  }
  const hostKey = readFileSync(place.path("host-key.pub"), "utf8").split(" ", 2).join(" ");
  const login = { user: "root", privateKeyFile: place.path("key"), hostKey };
  return { ...cluster, hosts: cluster.hosts.map((host) => ({ ...host, ssh: { ...login, address: host.address } })) };
}

/** A machine's disk is its host's, and by default a kubelet takes no pods once less than 15% of that is free. */
const SHARED_DISK = {
  evictionHard: { "memory.available": "100Mi", "nodefs.available": "1Gi", "imagefs.available": "1Gi" },
  imageGCHighThresholdPercent: 100,
};

/** Gives a stack the lab's login, and its mirror wherever the stack names none. */
export function adapt(given: Cluster, running?: Versions): Cluster {
  const cluster = withLabLogin(withLabContainerd(withLabAddons(given), running));
  if (cluster.kubernetes.cni === "calico") {
    refuse(
      "slipway:kubernetes.cni",
      "it is calico, whose images the lab does not have",
      "Use flannel or none in the lab",
    );
  }
  const wanted = { ...versionsOf(withLabContainerd(given)), addons: versionsOf(cluster, running).addons };
  if (!isStocked(process.env.SLIPWAY_SOURCES as Source["name"], wanted)) {
    refuse(
      "the lab",
      "its mirror does not hold this stack's versions and add-ons yet",
      `Leave the lab's shell, and enter it again. In a program of your own, name Kubernetes ${LAB_VERSIONS.kubernetes}, or put a stack file for the lab with the same versions and add-ons beside it`,
    );
  }
  const settings = mirrorSettings(`http://${gatewayOf(cluster)}:${MIRROR_PORT}`);
  return {
    ...cluster,
    hosts: cluster.hosts.map((host) => ({ ...host, kubeletConfig: { ...SHARED_DISK, ...host.kubeletConfig } })),
    downloads: { ...settings["slipway:downloads"], ...cluster.downloads },
    containerd: {
      ...cluster.containerd,
      registries: { ...settings["slipway:containerd"].registries, ...cluster.containerd.registries },
    },
  };
}
